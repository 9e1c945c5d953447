// The CPU tile loop over a list. Leaves are small and lists long, so columns fill the SIMD lanes.
#pragma once

#include "tiles/cpu_maths.hpp"
#include "tiles/cpu_simd.hpp"
#include "tiles/tree/kernel_stages.hpp"

namespace pairmat {

template <class Loop>
class CpuListTile {
 public:
  using Work = ListTask<Loop, CpuMaths>;
  using I = typename Work::I;

  CpuListTile(const Work& work, const I& interaction) : work_(work), interaction_(interaction) {}

  void run() {
    const Task& task = work_.task;
    for (int r = 0; r < task.rows; ++r) {
      rows_[r] = work_.row(r);
      for (double& total : totals_[r]) total = 0;
    }
    const Span* span = work_.spans();
    for (int first = 0; first < task.columns; first += kColumns) {
      const int count = smaller(kColumns, task.columns - first);
      if (work_.a.x.in_double) {
        hold_columns<double>(span, first, count);
      } else {
        hold_columns<F>(span, first, count);
      }
      for (auto& field : column_sums_) {
        for (int k = 0; Loop::mirrored && k < kColumns; ++k) field[k] = 0;
      }
      add_rows(count);
      for (int f = 0; Loop::mirrored && f < kFields; ++f) {
        memcpy(&work_.echoed(f, task.echoes + first), column_sums_[f], count * sizeof(F));
      }
    }
    for (int r = 0; r < task.rows; ++r) {
      for (int f = 0; f < kFields; ++f) work_.store(r, f, totals_[r][f]);
    }
  }

 private:
  using F = typename I::F;
  using Column = typename Work::Column;
  static constexpr int kFields = I::output_fields;
  // As many as fill half of a 32 KB first-level cache.
  static constexpr int kColumns =
      larger(16384 / sizeof(F) / (Column::size + I::input_fields + (Loop::mirrored ? kFields : 0)) /
                 kSimdLanes,
             4) *
      kSimdLanes;

  // The last lanes repeat the last column, with nothing to add.
  template <class Stored>
  void hold_columns(const Span*& next, int first, int count) {
    const Work work = work_;
    for (int done = 0; done < count;) {
      if (next->end <= first + done) ++next;
      const Span span = *next;
      const auto shift = work.shift(span);
      const int end = smaller(span.end - first, count);
      PAIRMAT_SIMD
      for (Index k = done; k < end; ++k) {
        const Column column = work.column(span, first + k, shift);
        const auto x = work.template input<Stored>(span, first + k);
        PAIRMAT_UNROLL
        for (int f = 0; f < Column::size; ++f) held_[f][k] = column.numbers[f].raw;
        PAIRMAT_UNROLL
        for (int f = 0; f < I::input_fields; ++f) held_x_[f][k] = x[f].raw;
        if (Loop::masked) points_[k] = static_cast<int>(span.point + first + k);
      }
      done = end;
    }
    for (int k = count; k % kSimdLanes != 0; ++k) {
      for (auto& field : held_) field[k] = field[count - 1];
      for (auto& field : held_x_) field[k] = 0;
      if (Loop::masked) points_[k] = points_[count - 1];
    }
  }

  // On copies, so that the compiler sees that no store can change them.
  void add_rows(int count) {
    const typename I::Kernel own = interaction_.kernel;
    for_its_case(own, [&](const auto& kernel) {
      for (int r = 0; r < work_.task.rows; ++r) add_row(I{kernel, interaction_.metric}, r, count);
    });
  }

  void add_row(const I& interaction, int r, int count) {
    const Differences<I> geometry{interaction, work_.a.sides};
    const auto row = rows_[r];
    const auto own = Loop::mirrored ? work_.own_input(r) : typename I::Input{};
    if constexpr (Loop::masked) {
      const auto mask = work_.mask(r);
      const int padded = (count + kSimdLanes - 1) / kSimdLanes * kSimdLanes;
      for (int k = 0; k < padded; ++k) left_out_[k] = work_.leaves_out(mask, points_[k]);
    }
    alignas(64) F sums[kFields][kSimdLanes] = {};
    for (Index group = 0; group < count; group += kSimdLanes) {
      PAIRMAT_SIMD
      for (Index lane = 0; lane < kSimdLanes; ++lane) {
        const Column column{gathered<typename I::Real>(held_, group + lane)};
        const auto x = gathered<typename I::Real>(held_x_, group + lane);
        auto sum = gathered<typename I::Real>(sums, lane);
        auto column_sum = gathered<typename I::Real>(column_sums_, group + lane);
        I::template add<Loop::masked>(interaction.entries(geometry.pair(row, column), row, column),
                                      Loop::masked && left_out_[group + lane] != 0, own, x, sum,
                                      column_sum);
        PAIRMAT_UNROLL
        for (int f = 0; f < kFields; ++f) {
          sums[f][lane] = sum[f].raw;
          if (Loop::mirrored) column_sums_[f][group + lane] = column_sum[f].raw;
        }
      }
    }
    for (int f = 0; f < kFields; ++f) totals_[r][f] += lane_sum<kSimdLanes>(sums[f]);
  }

  const Work& work_;
  const I& interaction_;
  typename Work::Row rows_[Loop::rows];
  double totals_[Loop::rows][kFields];
  alignas(64) F held_[Column::size][kColumns];
  alignas(64) F held_x_[I::input_fields][kColumns];
  alignas(64) F column_sums_[kFields][kColumns];
  alignas(64) int points_[kColumns];
  alignas(64) typename Format<F>::Bits left_out_[kColumns];  // As wide as a lane.
};

template <class Loop>
__attribute__((flatten)) void run_tasks(const ListArguments& a, Index begin, Index end) {
  using Tile = CpuListTile<Loop>;
  using I = typename Tile::I;
  flush_subnormals();
  const I interaction{*reinterpret_cast<const typename I::Kernel*>(a.kernel),
                      typename I::M::Metric(a.axis_weights)};
  for (Index index = begin; index < end; ++index) {
    const typename Tile::Work work(a, index);
    if (work.serves_wanted()) Tile(work, interaction).run();
  }
}

}  // namespace pairmat

#define PAIRMAT_TILES                                                   \
  PAIRMAT_EXPORT void tiles(const void* a, Index begin, Index end) {    \
    run_tasks<Loop>(*static_cast<const ListArguments*>(a), begin, end); \
  }
