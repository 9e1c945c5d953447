// The CPU tile loop. A cell's rows stay in the first-level cache and fill the SIMD lanes.
#pragma once

#include "tiles/cpu_maths.hpp"
#include "tiles/cpu_simd.hpp"
#include "tiles/interaction.hpp"
#include "tiles/platform.hpp"

namespace pairmat {

template <class Loop>
class CpuTile {
 public:
  using I = Interaction<Loop, CpuMaths>;
  using F = typename I::F;
  using Real = typename I::Real;

  CpuTile(const TileArguments& a, const I& interaction, Index index)
      : a_(a), interaction_(interaction), cell_(a, index) {}

  void run() {
    for (int f = 0; f < kFields && a_.fresh; ++f) {
      clear(cell_.row_slot + f * cell_.slot_stride + cell_.row_begin, a_.grid.cell_rows);
      if (Loop::mirrored) {
        clear(cell_.column_slot + f * cell_.slot_stride + cell_.column_begin, a_.grid.cell_columns);
      }
    }
    for (begin_ = cell_.row_begin; begin_ < cell_.row_end; begin_ += kRows) {
      rows_ = (smaller(kRows, cell_.row_end - begin_) + kSimdLanes - 1) / kSimdLanes * kSimdLanes;
      hold_rows();
      const int first = cell_.on_diagonal ? begin_ : cell_.column_begin;
      for (int run = first; run < cell_.column_end; run += kChunksPerRun * kChunk) add_run(run);
    }
  }

 private:
  using Row = typename Differences<I>::Row;
  static constexpr int kRows = Loop::rows;
  static constexpr int kFields = I::output_fields;
  static constexpr bool kWide = !is_held<I::D>;

  static void clear(F* values, int count) { memset(values, 0, count * sizeof(F)); }

  // Into arrays of a fixed pitch, whose addresses are simple enough for the vectoriser.
  void hold_rows() {
    const Differences<I> geometry{interaction_, a_.sides};
    for (int i = 0; i < rows_; ++i) {
      const Row row = geometry.row(begin_ + i);
      for (int f = 0; f < Row::size; ++f) held_[f][i] = row.numbers[f].raw;
      if constexpr (Loop::mirrored) {
        const typename I::Input x = I::input_at(a_.x, a_.sides.columns, begin_ + i);
        for (int f = 0; f < I::input_fields; ++f) held_x_[f][i] = x[f].raw;
      }
    }
  }

  void add_run(int run) {
    for (auto& sums : row_sums_) clear(sums, rows_);
    const int end = smaller(run + kChunksPerRun * kChunk, cell_.column_end);
    for (int chunk = run; chunk < end; chunk += kChunk) {
      const int columns = smaller(kChunk, end - chunk);
      if constexpr (kWide) measure_distances(chunk);
      if (a_.sides.correction.replaces ||
          CoincidentColumns(a_.sides.rows, begin_, rows_).reach(chunk)) {
        for (int i = 0; i < rows_; ++i) left_out_[i] = cell_.left_out(a_.sides, begin_ + i, chunk);
        add_columns<true>(chunk, columns);
      } else {
        add_columns<false>(chunk, columns);
      }
    }
    for (int f = 0; f < kFields; ++f) {
      F* slot = cell_.row_slot + f * cell_.slot_stride + begin_;
      for (int i = 0; i < rows_; ++i) slot[i] += row_sums_[f][i];
    }
  }

  // On copies, so that the compiler sees that the stores below cannot change them.
  template <bool Masked>
  void add_columns(int chunk, int count) {
    const Sides sides = a_.sides;
    const typename I::Kernel own = interaction_.kernel;
    for_its_case(own, [&](const auto& kernel) {
      for (int k = 0; k < count; ++k)
        add_column<Masked>(I{kernel, interaction_.metric}, sides, chunk, k);
    });
  }

  template <bool Masked>
  void add_column(const I& interaction, const Sides& sides, int chunk, int k) {
    const Differences<I> geometry{interaction, sides};
    const auto column = geometry.column(chunk + k);
    const typename I::Input column_x = I::input_at(a_.x, sides.columns, chunk + k);
    const typename Format<F>::Bits bit = 1U << k;
    const Index begin = begin_;
    alignas(64) F column_sums[kFields][kSimdLanes] = {};
    for (Index group = 0; group < rows_; group += kSimdLanes) {
      PAIRMAT_SIMD
      for (Index lane = 0; lane < kSimdLanes; ++lane) {
        const Index i = group + lane;
        const Row row{gathered<Real>(held_, i)};
        auto row_sum = gathered<Real>(row_sums_, i);
        auto column_sum = gathered<Real>(column_sums, lane);
        Pair<Real, I::D> pair;
        if constexpr (kWide) {
          pair = geometry.stored_pair(begin + i, chunk + k, r2_[k][i]);
        } else {
          pair = geometry.pair(row, column);
        }
        const auto row_x = Loop::mirrored ? gathered<Real>(held_x_, i) : column_x;
        I::template add<Masked>(interaction.entries(pair, row, column),
                                Masked && (left_out_[i] & bit) != 0, row_x, column_x, row_sum,
                                column_sum);
        PAIRMAT_UNROLL
        for (int f = 0; f < kFields; ++f) {
          row_sums_[f][i] = row_sum[f].raw;
          if (Loop::mirrored) column_sums[f][lane] = column_sum[f].raw;
        }
      }
    }
    if constexpr (Loop::mirrored) {
      for (int f = 0; f < kFields; ++f) {
        cell_.column_slot[f * cell_.slot_stride + chunk + k] +=
            lane_sum<kSimdLanes>(column_sums[f]);
      }
    }
  }

  // A few columns at a time, so that their sums stay in registers across the axes.
  void measure_distances(int chunk) {
    constexpr int kColumns = 8;
    const Sides& sides = a_.sides;
    const typename I::M::Metric metric = interaction_.metric;
    for (Index group = 0; group < rows_; group += kSimdLanes) {
      for (int first = 0; first < kChunk; first += kColumns) {
        alignas(64) F sums[kColumns][kSimdLanes] = {};
        for (int axis = 0; axis < I::D; ++axis) {
          const F* p = static_cast<const F*>(sides.rows.coordinates) + axis * sides.rows.stride;
          const F* q =
              static_cast<const F*>(sides.columns.coordinates) + axis * sides.columns.stride;
          PAIRMAT_SIMD
          for (Index lane = 0; lane < kSimdLanes; ++lane) {
            PAIRMAT_UNROLL
            for (int k = 0; k < kColumns; ++k) {
              const Real d = p[begin_ + group + lane] - q[chunk + first + k];
              sums[k][lane] += (metric.weigh_axis(axis, d) * d).raw;
            }
          }
        }
        for (int k = 0; k < kColumns; ++k) {
          for (int lane = 0; lane < kSimdLanes; ++lane) {
            r2_[first + k][group + lane] = metric.common_weight().raw * sums[k][lane];
          }
        }
      }
    }
  }

  const TileArguments& a_;
  const I& interaction_;
  typename I::Work cell_;
  int begin_ = 0;
  int rows_ = 0;
  alignas(64) F held_[Row::size][kRows];
  alignas(64) F held_x_[I::input_fields][kRows];
  alignas(64) F row_sums_[kFields][kRows];
  alignas(64) typename Format<F>::Bits left_out_[kRows];  // As wide as a lane.
  alignas(64) F r2_[kWide ? kChunk : 1][kRows];
};

template <class Loop>
__attribute__((flatten)) void run_cells(const TileArguments& a, Index begin, Index end) {
  using I = typename CpuTile<Loop>::I;
  flush_subnormals();
  const I interaction{*reinterpret_cast<const typename I::Kernel*>(a.kernel),
                      typename I::M::Metric(a.axis_weights)};
  for (Index index = begin; index < end; ++index) CpuTile<Loop>(a, interaction, index).run();
}

}  // namespace pairmat

#define PAIRMAT_TILES                                                   \
  PAIRMAT_EXPORT void tiles(const void* a, Index begin, Index end) {    \
    run_cells<Loop>(*static_cast<const TileArguments*>(a), begin, end); \
  }
