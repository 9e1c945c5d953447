// Sums for many right-hand sides: entries are evaluated straight into tensor-core fragments.
#pragma once

#include "tiles/gpu_mma.hpp"
#include "tiles/gpu_warp.hpp"
#include "tiles/interaction.hpp"

namespace pairmat {

// Lane (g, t) evaluates rows g, g + 8, ... of the tile against columns 8t to 8t + 7 of the chunk. A
// complex or block entry is written out as a real matrix, with one product for each of its entries.
template <class Loop, class I>
class TensorSums {
 public:
  using Real = typename I::Real;
  static constexpr int rows_per_lane = Loop::rows;
  static constexpr int rows = 8 * rows_per_lane;
  template <class Column>
  using Columns = Shelf<Real, Column::size, kChunk>;

  TensorSums(const TileArguments& a, const typename I::Work& cell, int row_begin, char* shelf)
      : a_(a), cell_(cell), row_begin_(row_begin), shelf_(shelf) {}

  int row(int r) const { return row_begin_ + 8 * r + lane_index() / 4; }

  template <class Geometry, class Row>
  void add_chunk(const Geometry& geometry, const Row (&held)[rows_per_lane], int chunk,
                 const unsigned (&left_out)[rows_per_lane]) {
    using Column = decltype(geometry.column(0));
    const int lane = lane_index();
    const int t = lane % 4;
    const Columns<Column> columns{shelf_};
    const Column own = geometry.column(chunk + lane);
    __syncwarp();
    columns.put(lane % 8 * 4 + lane / 8, own.numbers);  // What is read together lies together.
    __syncwarp();
    constexpr int kUnroll = Geometry::masked ? 1 : Loop::unroll;
#pragma unroll kUnroll
    for (int first = 0; first < 8; first += 2) {
      const int j = chunk + 8 * t + first;
      const Column two[2] = {{columns.get(4 * first + t)}, {columns.get(4 * first + 4 + t)}};
      Fragment<F, 2> x[kGroups][kInputs];
      PAIRMAT_UNROLL
      for (int e = 0; e < kGroups * kInputs; ++e) {
        const int field = (e / kInputs * 8 + lane / 4) * kInputs + e % kInputs;
        const Two values = *reinterpret_cast<const Two*>(static_cast<const F*>(a_.x) +
                                                         field * a_.sides.columns.stride + j);
        x[e / kInputs][e % kInputs].set(0, values.first);
        x[e / kInputs][e % kInputs].set(1, values.second);
      }
      PAIRMAT_UNROLL
      for (int m = 0; m < kFragments; ++m) {
        Fragment<F, 4> entries[kOutputs][kInputs];
        PAIRMAT_UNROLL
        for (int k = 0; k < 4; ++k) {
          const int r = 2 * m + k % 2;
          const auto pair = geometry.pair_at(held[r], two[k / 2], row(r), j + k / 2);
          const bool dropped = Geometry::masked && (left_out[r] >> (j + k / 2 - chunk) & 1) != 0;
          write_out(geometry.interaction.entry(pair, held[r], two[k / 2]), dropped, k, entries);
        }
        PAIRMAT_UNROLL
        for (int e = 0; e < kInputs * kOutputs * kGroups; ++e) {
          const int input = e / (kOutputs * kGroups);
          const int output = e / kGroups % kOutputs;
          multiply_add(entries[output][input], x[e % kGroups][input],
                       sums_[m][e % kGroups][output]);
        }
      }
    }
    if (is_single<Real> && ++chunks_ % kChunksPerRun == 0) close_run();
  }

  void flush() {
    close_run();
    for_each_sum([&](int m, int group, int output, int k) {
      const int field = (8 * group + lane_index() % 4 * 2 + k % 2) * kOutputs + output;
      cell_.row_slot[field * cell_.slot_stride + row(2 * m + k / 2)] = totals_[m][group][output][k];
    });
  }

 private:
  using F = typename I::F;
  static constexpr int kFragments = rows_per_lane / 2;
  static constexpr int kGroups = Loop::vectors / 8;
  static constexpr int kInputs = I::parts * I::inputs;
  static constexpr int kOutputs = I::parts * I::outputs;

  struct alignas(2 * sizeof(F)) Two {
    F first;
    F second;
  };

  static void write_out(const typename I::Entry& entry, bool dropped, int k,
                        Fragment<F, 4> (&entries)[kOutputs][kInputs]) {
    using Value = Choose<I::parts == 2, Complex<Real>, Real>;
    PAIRMAT_UNROLL
    for (int e = 0; e < I::Entry::rows * I::Entry::columns; ++e) {
      const int row = e % I::Entry::rows;
      const int column = e / I::Entry::rows;
      const Value value = block_column<Value>(entry, column)[row];
      const int output = Loop::transposed ? column : row;
      const int input = Loop::transposed ? row : column;
      const F re = dropped ? 0 : real(value).raw;
      entries[output][input].set(k, re);
      if constexpr (I::parts == 2) {
        const F im = dropped ? 0 : imag(value).raw;
        entries[output][I::inputs + input].set(k, -im);
        entries[I::outputs + output][input].set(k, im);
        entries[I::outputs + output][I::inputs + input].set(k, re);
      }
    }
  }

  template <class Visit>
  static void for_each_sum(const Visit& visit) {
    PAIRMAT_UNROLL
    for (int e = 0; e < kFragments * kGroups * kOutputs * 4; ++e) {
      visit(e / (4 * kOutputs * kGroups), e / (4 * kOutputs) % kGroups, e / 4 % kOutputs, e % 4);
    }
  }

  void close_run() {
    for_each_sum([&](int m, int group, int output, int k) {
      totals_[m][group][output][k] += sums_[m][group][output][k];
      sums_[m][group][output][k] = 0;
    });
  }

  const TileArguments& a_;
  const typename I::Work& cell_;
  int row_begin_;
  char* shelf_;
  unsigned chunks_ = 0;
  F sums_[kFragments][kGroups][kOutputs][4] = {};
  F totals_[kFragments][kGroups][kOutputs][4] = {};
};

}  // namespace pairmat
