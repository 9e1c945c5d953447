// Sums for a few right-hand sides: each lane keeps its rows and their sums in registers.
#pragma once

#include "tiles/gpu_warp.hpp"
#include "tiles/interaction.hpp"

namespace pairmat {

// If mirrored, the lanes walk the chunk's columns in rotation and hand each column's sum on to the
// lane that takes it next. The chunk is shelved twice over, so that the rotation needs no wrap.
template <class Loop, class I>
class LaneSums {
 public:
  using Real = typename I::Real;
  static constexpr int rows_per_lane = Loop::rows;
  template <class Column>
  using Columns = Shelf<Real, Column::size + I::input_fields, Loop::mirrored ? 2 * kChunk : kChunk>;

  LaneSums(const TileArguments& a, const typename I::Work& cell, int row_begin, char* shelf)
      : a_(a), cell_(cell), row_begin_(row_begin), shelf_(shelf) {
    PAIRMAT_UNROLL
    for (int r = 0; r < rows_per_lane; ++r) {
      if constexpr (Loop::mirrored) x_[r] = I::input_at(a.x, a.sides.columns, row(r));
    }
  }

  int row(int r) const { return row_begin_ + r * kLanes + lane_index(); }

  template <class Geometry, class Row>
  void add_chunk(const Geometry& geometry, const Row (&held)[rows_per_lane], int chunk,
                 const unsigned (&left_out)[rows_per_lane]) {
    using Column = typename Geometry::Column;
    const int lane = lane_index();
    const Columns<Column> columns{shelf_};
    const auto own = joined(geometry.column(chunk + lane).numbers,
                            I::input_at(a_.x, a_.sides.columns, chunk + lane));
    __syncwarp();
    columns.put(lane, own);
    if constexpr (Loop::mirrored) columns.put(kChunk + lane, own);
    __syncwarp();
    const int start = Loop::mirrored ? lane : 0;
    auto masks = make_vector<rows_per_lane>(
        [&](int r) { return __funnelshift_r(left_out[r], left_out[r], start); });
    typename I::Output column_sum{};
    constexpr int kUnroll = Geometry::masked ? smaller(Loop::unroll, 2) : Loop::unroll;
    const int count = Geometry::masked && !Loop::mirrored
                          ? smaller(a_.sides.columns.count - chunk, kChunk)
                          : kChunk;
#pragma unroll 1
    for (int first = 0; first < count; first += kUnroll) {
      PAIRMAT_UNROLL
      for (int k = 0; k < kUnroll; ++k) {
        const int place = start + first + k;
        const auto record = columns.get(place);
        const Column column{slice<0, Column::size>(record)};
        const auto x = slice<Column::size, I::input_fields>(record);
        const unsigned bit = 1U << (first + k);
        const auto pairs =
            geometry.pairs(held, column, row(0), kLanes, chunk + (place & (kChunk - 1)));
        const auto entries = make_vector<rows_per_lane>(
            [&](int r) { return geometry.interaction.entries(pairs[r], held[r], column); });
        PAIRMAT_UNROLL
        for (int r = 0; r < rows_per_lane; ++r) {
          I::template add<Geometry::masked>(entries[r], (masks[r] & bit) != 0, x_[r], x, sums_[r],
                                            column_sum);
        }
        if constexpr (Loop::mirrored) {
          PAIRMAT_UNROLL
          for (int f = 0; f < kFields; ++f) {
            column_sum[f] = __shfl_sync(kAllLanes, column_sum[f].raw, lane + 1);
          }
        }
      }
    }
    if constexpr (Loop::mirrored) add_to_slot(cell_.column_slot + chunk + lane, column_sum);
  }

  void flush() {
    F* slot = settled(cell_.row_slot + row(0));
    PAIRMAT_UNROLL
    for (int r = 0; r < rows_per_lane; ++r) {
      add_to_slot(slot + r * kLanes, sums_[r]);
      sums_[r] = {};
    }
  }

 private:
  using F = typename I::F;
  static constexpr int kFields = I::output_fields;

  void add_to_slot(F* slot, const typename I::Output& sum) const {
    PAIRMAT_UNROLL
    for (int f = 0; f < kFields; ++f) add_in_order(slot + f * cell_.slot_stride, sum[f].raw);
  }

  const TileArguments& a_;
  const typename I::Work& cell_;
  int row_begin_;
  char* shelf_;
  typename I::Input x_[rows_per_lane] = {};
  typename I::Output sums_[rows_per_lane] = {};
};

}  // namespace pairmat
