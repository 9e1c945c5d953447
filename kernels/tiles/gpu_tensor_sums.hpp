// Sums for many right-hand sides: entries are evaluated straight into tensor-core fragments.
#pragma once

#include "tiles/gpu_mma.hpp"
#include "tiles/gpu_warp.hpp"
#include "tiles/interaction.hpp"

namespace pairmat {

// Lane (g, t) evaluates rows g, g + 8, ... of the tile against columns 2t and 2t + 1 of every
// eight. A complex or block entry is written out as a real matrix, with a product for each of its
// entries.
template <class Loop, class I>
class TensorSums {
 public:
  using F = typename I::F;
  using Real = typename I::Real;
  static constexpr int rows_per_lane = Loop::rows;
  template <class Column>
  using Columns = Shelf<Real, Column::size, kChunk>;

  TensorSums(const TileArguments& a, const typename I::Work& cell, int row_begin, char* shelf)
      : stride_(a.sides.columns.stride),
        input_(settled(static_cast<const F*>(a.x) + lane_index() / 4 * kInputs * stride_ +
                       lane_index() % 4 * 2)),
        cell_(cell),
        row_begin_(row_begin),
        shelf_(shelf) {}

  int row(int r) const { return row_begin_ + 8 * r + lane_index() / 4; }

  template <class Geometry, class Row>
  void add_chunk(const Geometry& geometry, const Row (&held)[rows_per_lane], int chunk,
                 const unsigned (&left_out)[rows_per_lane]) {
    using Column = typename Geometry::Column;
    const Columns<Column> columns{shelf_};
    const Column own = geometry.column(chunk + lane_index());
    __syncwarp();
    columns.put(lane_index(), own.numbers);
    __syncwarp();
    const F* input = settled(input_ + chunk);
    constexpr int kUnroll = Geometry::masked ? 1 : Loop::unroll;
#pragma unroll kUnroll
    for (int first = 0; first < kChunk; first += 8) {
      const int place = first + lane_index() % 4 * 2;
      const auto two = make_vector<2>([&](int k) { return Column{columns.get(place + k)}; });
      Vector<Vector<Pair<Real, I::D>, rows_per_lane>, 2> pairs;
      if constexpr (requires { geometry.fragment_pairs(held, first); }) {
        pairs = geometry.fragment_pairs(held, first);
      } else {
        pairs = make_vector<2>(
            [&](int k) { return geometry.pairs(held, two[k], row(0), 8, chunk + place + k); });
      }
      const auto entries = make_vector<2>([&](int k) {
        return make_vector<rows_per_lane>([&](int r) {
          return written_out(geometry.interaction.entry(pairs[k][r], held[r], two[k]),
                             Geometry::masked && (left_out[r] >> (place + k) & 1) != 0);
        });
      });
      multiply(entries, input + first);
    }
  }

  void flush() {
    const Index vector_stride = kOutputs * cell_.slot_stride;
    F* slot = settled(cell_.row_slot + lane_index() % 4 * 2 * vector_stride + row(0));
    PAIRMAT_UNROLL
    for (int e = 0; e < kGroups * kOutputs * 2; ++e) {
      const int group = e / (2 * kOutputs);
      const int output = e / 2 % kOutputs;
      F* field = slot + (8 * group + e % 2) * vector_stride + output * cell_.slot_stride;
      PAIRMAT_UNROLL
      for (int r = 0; r < rows_per_lane; ++r) {
        F& sum = sums_[r / 2][group][output][r % 2 * 2 + e % 2];
        add_in_order(field + 8 * r, sum);
        sum = 0;
      }
    }
  }

 private:
  static constexpr int kFragments = rows_per_lane / 2;
  static constexpr int kGroups = Loop::vectors / 8;
  static constexpr int kInputs = I::parts * I::inputs;
  static constexpr int kOutputs = I::parts * I::outputs;
  using RealBlock = Matrix<F, kOutputs, kInputs>;

  static RealBlock written_out(const typename I::Entry& entry, bool dropped) {
    using Value = Choose<I::parts == 2, Complex<Real>, Real>;
    RealBlock block;
    PAIRMAT_UNROLL
    for (int e = 0; e < I::Entry::rows * I::Entry::columns; ++e) {
      const int row = e % I::Entry::rows;
      const int column = e / I::Entry::rows;
      const Value value = block_column<Value>(entry, column)[row];
      const int output = Loop::transposed ? column : row;
      const int input = Loop::transposed ? row : column;
      block(output, input) = dropped ? 0 : real(value).raw;
      if constexpr (I::parts == 2) {
        block(I::outputs + output, input) = dropped ? 0 : imag(value).raw;
        block(output, I::inputs + input) = -block(I::outputs + output, input);
        block(I::outputs + output, I::inputs + input) = block(output, input);
      }
    }
    return block;
  }

  void multiply(const Vector<Vector<RealBlock, rows_per_lane>, 2>& entries, const F* packed) {
    PAIRMAT_UNROLL
    for (int input = 0; input < kInputs; ++input) {
      const auto x = make_vector<kGroups>([&](int group) {
        using Two = Choose<sizeof(F) == 4, float2, double2>;
        const Two two =
            __ldg(reinterpret_cast<const Two*>(packed + (8 * group * kInputs + input) * stride_));
        return fragment_of<F, 2>([&](int k) { return k == 0 ? two.x : two.y; });
      });
      PAIRMAT_UNROLL
      for (int e = 0; e < kFragments * kOutputs; ++e) {
        const int m = e / kOutputs;
        const auto left = fragment_of<F, 4>(
            [&](int k) { return entries[k / 2][2 * m + k % 2](e % kOutputs, input); });
        PAIRMAT_UNROLL
        for (int group = 0; group < kGroups; ++group) {
          multiply_add(left, x[group], sums_[m][group][e % kOutputs]);
        }
      }
    }
  }

  Index stride_;
  const F* input_;
  const typename I::Work& cell_;
  int row_begin_;
  char* shelf_;
  F sums_[kFragments][kGroups][kOutputs][4] = {};
};

}  // namespace pairmat
