// The GPU tile loop. A warp takes one cell, tile by tile, and never waits for another warp.
#pragma once

#include "tiles/gpu_lane_sums.hpp"
#include "tiles/gpu_maths.hpp"
#include "tiles/gpu_tensor_geometry.hpp"
#include "tiles/gpu_tensor_sums.hpp"
#include "tiles/gpu_wide_geometry.hpp"
#include "tiles/platform.hpp"

namespace pairmat {

template <class Loop>
struct GpuTiles {
  using I = Interaction<Loop, GpuMaths>;
  static constexpr int rows = Loop::rows * (Loop::tensor ? 8 : kLanes);
  static constexpr bool wide = !is_held<I::D>;
  using Near = Choose<wide, WideNearGeometry<I>, NearGeometry<I>>;
  using Sums = Choose<Loop::tensor, TensorSums<Loop, I>, LaneSums<Loop, I>>;
  using Far =
      Choose<Loop::far == FarLoop::tensor, Choose<wide, WideExpandedGeometry<I>, TensorGeometry<I>>,
             Choose<Loop::far == FarLoop::expanded, ExpandedGeometry<I>,
                    Choose<wide, Near, UnmaskedGeometry<I>>>>;

  template <class Geometry>
  static constexpr int bytes_for =
      Geometry::scratch_bytes + Sums::template Columns<typename Geometry::Column>::bytes;
  static constexpr int warp_bytes = larger(bytes_for<Near>, bytes_for<Far>);
  // What a block may have beside the maths tables' 32 KB.
  static constexpr int block_bytes = (__CUDA_ARCH__ == 750                           ? 32
                                      : __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 ? 96
                                                                                     : 64) *
                                     1024;
  static constexpr int warps = warp_bytes * 4 <= block_bytes   ? 4
                               : warp_bytes * 2 <= block_bytes ? 2
                                                               : 1;

  using Arguments = UsedArguments<TileArguments, typename I::Kernel>;

  static void run(const Arguments& bytes, Index begin, Index end) {
    const auto& a = reinterpret_cast<const TileArguments&>(bytes);
    if constexpr (!is_single<typename I::Real>) GpuMaths::fill_tables();
    const int warp = warp_index();
    const Index index = begin + Index{blockIdx.x} * warps + warp;
    if (index >= end) return;
    char* memory = block_memory() + warp * warp_bytes;
    for_its_case(reinterpret_cast<const typename I::Kernel&>(a.kernel),
                 [&](const auto& kernel) __attribute__((always_inline)) {
                   run_cell(a, I{kernel, typename I::M::Metric(a.axis_weights)},
                            typename I::Work(a, index), memory);
                 });
  }

 private:
  static __forceinline__ void run_cell(const TileArguments& a, const I& interaction,
                                       const typename I::Work& cell, char* memory) {
    if (a.fresh) {
      clear(cell.row_slot + cell.row_begin, a.grid.cell_rows, cell.slot_stride);
      if (Loop::mirrored)
        clear(cell.column_slot + cell.column_begin, a.grid.cell_columns, cell.slot_stride);
      __syncwarp();
    }
    for (int row = cell.row_begin; row < cell.row_end; row += rows) {
      const TilePlace place{row, rows, memory};
      // A span has as many chunks as a mask has bits.
      for (int span = cell.on_diagonal ? row : cell.column_begin; span < cell.column_end;
           span += kLanes * kChunk) {
        unsigned chunks = bits_below((cell.column_end - span + kChunk - 1) / kChunk, 0);
        if constexpr (Loop::far != FarLoop::none) {
          chunks = sweep<Far>(a, interaction, cell, place, span, chunks);
        }
        if (chunks != 0) sweep<Near>(a, interaction, cell, place, span, chunks);
      }
    }
  }

  static void clear(typename I::F* slot, int count, Index stride) {
    for (int f = 0; f < I::output_fields; ++f) {
#pragma unroll 1
      for (int k = lane_index(); k < count; k += kLanes) slot[f * stride + k] = 0;
    }
  }

  // Adds the chunks that the geometry accepts, and returns the others.
  template <class Geometry>
  static __forceinline__ unsigned sweep(const TileArguments& a, const I& interaction,
                                        const typename I::Work& cell, const TilePlace& place,
                                        int span, unsigned chunks) {
    const Geometry geometry(interaction, a.sides, place);
    Sums sums(a, cell, place.row_begin, place.scratch + Geometry::scratch_bytes);
    typename Geometry::Row held[Sums::rows_per_lane];
    PAIRMAT_UNROLL
    for (int r = 0; r < Sums::rows_per_lane; ++r) held[r] = geometry.row(sums.row(r));
    unsigned declined = 0;
    int run = 0;
    for (; chunks != 0; chunks &= chunks - 1) {
      const int chunk = span + (__ffs(static_cast<int>(chunks)) - 1) * kChunk;
      if (!geometry.accept(chunk)) {
        declined |= chunks & -chunks;
        continue;
      }
      unsigned left_out[Sums::rows_per_lane] = {};
      if constexpr (Geometry::masked) {
        PAIRMAT_UNROLL
        for (int r = 0; r < Sums::rows_per_lane; ++r) {
          left_out[r] = cell.left_out(a.sides, sums.row(r), chunk);
        }
      }
      sums.add_chunk(geometry, held, chunk, left_out);
      if (++run == kChunksPerRun && is_single<typename I::Real>) {
        sums.flush();
        run = 0;
      }
    }
    if (run != 0) sums.flush();
    return declined;
  }
};

}  // namespace pairmat

#define PAIRMAT_TILES PAIRMAT_GPU_TILES(GpuTiles<Loop>, Loop::blocks)
