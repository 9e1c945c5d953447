// The GPU tile loop over a list. A warp takes one task as 8 rows by 4 columns at a time, so that a
// small leaf wastes few lanes. If mirrored, each 8 lanes walk 8 columns in rotation, and hand each
// column's sum on to the lane that takes it next.
#pragma once

#include "tiles/gpu_maths.hpp"
#include "tiles/gpu_warp.hpp"
#include "tiles/tree/kernel_stages.hpp"

namespace pairmat {

template <class Loop>
struct GpuListTiles {
  using Work = ListTask<Loop, GpuMaths>;
  using I = typename Work::I;
  using Column = typename Work::Column;
  using Columns = Shelf<typename I::Real, Column::size + I::input_fields, kChunk>;
  static constexpr int kRowLanes = 8;
  static constexpr int kColumnLanes = kLanes / kRowLanes;
  static constexpr int warp_bytes = Columns::bytes + kChunk * sizeof(int);
  // The maths tables are filled once a block.
  static constexpr int warps = 4;
  using Arguments = UsedArguments<ListArguments, typename I::Kernel>;

  static void run(const Arguments& bytes, Index begin, Index end) {
    const auto& a = reinterpret_cast<const ListArguments&>(bytes);
    if constexpr (!is_single<typename I::Real>) GpuMaths::fill_tables();
    const Index index = begin + Index{blockIdx.x} * warps + warp_index();
    if (index >= end) return;
    const Work work(a, index);
    if (!work.serves_wanted()) return;
    char* memory = block_memory() + warp_index() * warp_bytes;
    for_its_case(reinterpret_cast<const typename I::Kernel&>(a.kernel),
                 [&](const auto& kernel) __attribute__((always_inline)) {
                   fit_rows<Loop::rows>(work, I{kernel, typename I::M::Metric(a.axis_weights)},
                                        memory);
                 });
  }

 private:
  template <int Rows>
  static __forceinline__ void fit_rows(const Work& work, const I& interaction, char* memory) {
    if constexpr (Rows > 1) {
      if (work.task.rows <= (Rows - 1) * kRowLanes) {
        return fit_rows<Rows - 1>(work, interaction, memory);
      }
    }
    run_task<Rows>(work, interaction, memory);
  }

  // Lanes past the end of the list repeat its last column, with nothing to add.
  static __forceinline__ void shelve(const Work& work, const Span*& next, int chunk, char* memory) {
    const int place = smaller(chunk + lane_index(), work.task.columns - 1);
    while (next->end <= place) ++next;
    const Span span = *next;
    auto x = work.a.x.in_double ? work.template input<double>(span, place)
                                : work.template input<typename I::F>(span, place);
    if (place != chunk + lane_index()) x = {};
    const auto record = joined(work.column(span, place, work.shift(span)).numbers, x);
    __syncwarp();
    Columns{memory}.put(lane_index(), record);
    if constexpr (Loop::masked) points_in(memory)[lane_index()] = span.point + place;
    __syncwarp();
  }

  // The lane that lies so many further on among its eight.
  static int turned(int steps) {
    return lane_index() / kRowLanes * kRowLanes + (lane_index() + steps) % kRowLanes;
  }

  static int* points_in(char* memory) { return reinterpret_cast<int*>(memory + Columns::bytes); }

  template <int Rows>
  static __forceinline__ void run_task(const Work& work, const I& interaction, char* memory) {
    const Differences<I> geometry{interaction, work.a.sides};
    const auto row_of = [&](int r) { return r * kRowLanes + lane_index() % kRowLanes; };
    const auto held = [&](int r) { return smaller(row_of(r), work.task.rows - 1); };
    const auto rows = make_vector<Rows>([&](int r) { return work.row(held(r)); });
    const auto masks = make_vector<Rows>([&](int r) { return work.mask(held(r)); });
    // Places past the end of the rows repeat the last, with nothing to add.
    const auto own = make_vector<Rows>([&](int r) {
      return Loop::mirrored && row_of(r) == held(r) ? work.own_input(held(r)) : typename I::Input{};
    });
    typename I::Output sums[Rows] = {};
    const auto add_column = [&](int place, typename I::Output& column_sum) {
      const auto record = Columns{memory}.get(place);
      const Column column{slice<0, Column::size>(record)};
      const auto x = slice<Column::size, I::input_fields>(record);
      const int point = Loop::masked ? points_in(memory)[place] : 0;
      const auto entries = make_vector<Rows>([&](int r) {
        return interaction.entries(geometry.pair(rows[r], column), rows[r], column);
      });
      PAIRMAT_UNROLL
      for (int r = 0; r < Rows; ++r) {
        const bool left_out = Loop::masked && work.leaves_out(masks[r], point);
        I::template add<Loop::masked>(entries[r], left_out, own[r], x, sums[r], column_sum);
      }
    };
    constexpr int kUnroll = Rows * 2 <= Loop::rows ? 2 * Loop::unroll : Loop::unroll;
    const Span* next = work.spans();
#pragma unroll 1
    for (int chunk = 0; chunk < work.task.columns; chunk += kChunk) {
      shelve(work, next, chunk, memory);
      const int count = Loop::mirrored ? kChunk : smaller(work.task.columns - chunk, kChunk);
      typename I::Output column_sum{};
#pragma unroll 1
      for (int first = 0; first * kColumnLanes < count; first += kUnroll) {
        PAIRMAT_UNROLL
        for (int k = 0; k < kUnroll; ++k) {
          if constexpr (Loop::mirrored) {
            add_column(turned(first + k), column_sum);
            column_sum = make_vector<I::output_fields>([&](int f) {
              return typename I::Real(__shfl_sync(kAllLanes, column_sum[f].raw, turned(1)));
            });
          } else {
            add_column((first + k) * kColumnLanes + lane_index() / kRowLanes, column_sum);
          }
        }
      }
      if (!Loop::mirrored || chunk + lane_index() >= work.task.columns) continue;
      PAIRMAT_UNROLL
      for (int f = 0; f < I::output_fields; ++f) {
        work.echoed(f, work.task.echoes + chunk + lane_index()) = column_sum[f].raw;
      }
    }
    PAIRMAT_UNROLL
    for (int r = 0; r < Rows; ++r) {
      PAIRMAT_UNROLL
      for (int f = 0; f < I::output_fields; ++f) {
        auto sum = sums[r][f].raw;
        sum += __shfl_xor_sync(kAllLanes, sum, kRowLanes);
        sum += __shfl_xor_sync(kAllLanes, sum, 2 * kRowLanes);
        const bool mine = lane_index() / kRowLanes == r % kColumnLanes;
        if (mine && row_of(r) < work.task.rows) work.store(row_of(r), f, sum);
      }
    }
  }
};

}  // namespace pairmat

#define PAIRMAT_TILES PAIRMAT_GPU_TILES(GpuListTiles<Loop>, Loop::blocks)
