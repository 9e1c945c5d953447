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
  static constexpr int rows = kLanes * rows_per_lane;
  template <class Column>
  using Columns = Shelf<Real, Column::size + I::input_fields, Loop::mirrored ? 2 * kChunk : kChunk>;

  LaneSums(const TileArguments& a, const typename I::Work& cell, int row_begin, char* shelf)
      : a_(a), cell_(cell), row_begin_(row_begin), shelf_(shelf) {
    PAIRMAT_UNROLL
    for (int r = 0; r < rows_per_lane; ++r) {
      if constexpr (Loop::mirrored) x_[r] = I::input_at(a.x, a.sides.columns, row(r));
      for (int f = 0; f < kFields; ++f) *slot(cell.row_slot, f, row(r)) = 0;
    }
  }

  int row(int r) const { return row_begin_ + r * kLanes + lane_index(); }

  template <class Geometry, class Row>
  void add_chunk(const Geometry& geometry, const Row (&held)[rows_per_lane], int chunk,
                 const unsigned (&left_out)[rows_per_lane]) {
    using Column = decltype(geometry.column(0));
    const int lane = lane_index();
    const Columns<Column> columns{shelf_};
    shelve(columns, geometry.column(chunk + lane),
           I::input_at(a_.x, a_.sides.columns, chunk + lane));
    const int start = Loop::mirrored ? lane : 0;
    auto masks = make_vector<rows_per_lane>(
        [&](int r) { return __funnelshift_r(left_out[r], left_out[r], start); });
    typename I::Output column_sum{};
    constexpr int kUnroll = Geometry::masked ? smaller(Loop::unroll, 2) : Loop::unroll;
#pragma unroll 1
    for (int first = 0; first < kChunk; first += kUnroll) {
      PAIRMAT_UNROLL
      for (int k = 0; k < kUnroll; ++k) {
        const int place = start + first + k;
        const auto record = columns.get(place);
        const Column column{make_vector<Column::size>([&](int f) { return record[f]; })};
        const auto x =
            make_vector<I::input_fields>([&](int f) { return record[Column::size + f]; });
        const unsigned bit = 1U << (first + k);
        PAIRMAT_UNROLL
        for (int r = 0; r < rows_per_lane; ++r) {
          geometry.interaction.template add<Geometry::masked>(
              geometry.pair_at(held[r], column, row(r), chunk + (place & (kChunk - 1))),
              (masks[r] & bit) != 0, held[r], column, x_[r], x, sums_[r], column_sum);
        }
        if constexpr (Loop::mirrored) {
          PAIRMAT_UNROLL
          for (int f = 0; f < kFields; ++f) {
            column_sum[f] = __shfl_sync(kAllLanes, column_sum[f].raw, lane + 1);
          }
        }
      }
    }
    if constexpr (Loop::mirrored) add_to_slot(cell_.column_slot, chunk + lane, column_sum);
    if (is_single<Real> && ++chunks_ % kChunksPerRun == 0) flush();
  }

  void flush() {
    PAIRMAT_UNROLL
    for (int r = 0; r < rows_per_lane; ++r) {
      add_to_slot(cell_.row_slot, row(r), sums_[r]);
      sums_[r] = {};
    }
  }

 private:
  using F = typename I::F;
  static constexpr int kFields = I::output_fields;

  F* slot(F* fields, int field, int point) const {
    return fields + field * cell_.slot_stride + point;
  }

  // Only this lane touches the address, so the order is fixed. The atomic just spares a load.
  void add_to_slot(F* fields, int point, const typename I::Output& sum) const {
    PAIRMAT_UNROLL
    for (int f = 0; f < kFields; ++f) atomicAdd(slot(fields, f, point), sum[f].raw);
  }

  template <class Shelved, class Column>
  static void shelve(const Shelved& columns, const Column& column, const typename I::Input& x) {
    const auto record = make_vector<Column::size + I::input_fields>(
        [&](int f) { return f < Column::size ? column.numbers[f] : x[f - Column::size]; });
    __syncwarp();
    columns.put(lane_index(), record);
    if constexpr (Loop::mirrored) columns.put(kChunk + lane_index(), record);
    __syncwarp();
  }

  const TileArguments& a_;
  const typename I::Work& cell_;
  int row_begin_;
  char* shelf_;
  unsigned chunks_ = 0;
  typename I::Input x_[rows_per_lane] = {};
  typename I::Output sums_[rows_per_lane] = {};
};

}  // namespace pairmat
