#include "plugin/exact/tuning.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "kernels/compile/resources.hpp"
#include "pairmat/kernel/pair.hpp"
#include "plugin/problem.hpp"

namespace pairmat {
namespace {

int tune(const char* name, int value) {     // TUNE
  const char* given = std::getenv(name);    // TUNE
  return given ? std::atoi(given) : value;  // TUNE
}  // TUNE

constexpr int kWarp = 32;
constexpr int kMostLaneRows = 8;         // More gains under 1%, and makes tiles too wide to be far.
constexpr int kRegistersForRows = 112;   // Leaves as many for the pair in hand.
constexpr int kOperationsInLoop = 1600;  // What the instruction cache holds.
constexpr int kLongKernel = 400;         // Operations beyond which a far loop gains nothing.
constexpr int kMostFarDimensions = 4;    // In more, hardly any column is outside a tile's box.
constexpr int kWideTileRows = 64;
constexpr int kMostTensorProducts = 9;  // A 3 x 3 block; more would spill the fragments.
// A multiprocessor holds 16 warps. With six cells for each, the last ones' idle time is under 3%.
constexpr int kResidentWarps = 16;
constexpr int kWavesWanted = 6;
constexpr int kLargestMirroredCell = 1024;
constexpr int kMostCellColumns = 16384;  // Bounds the terms of a single-precision slot.
constexpr Index kGpuScratchBytes = Index{192} << 20;
constexpr Index kCpuScratchBytes = Index{16} << 20;
constexpr int kCpuTileRows = 512;  // Five arrays of doubles fill 20 KB of the first-level cache.
constexpr int kCpuCellsWanted = 1024;
constexpr int kSlotsReadDirectly = 96;
constexpr Index kThreadsToCollect = 1 << 16;
constexpr double kOperationsPerLaunch = 1e10;  // For each multiprocessor: about 0.1 s.

Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
Index round_up(Index a, Index unit) { return ceil_div(a, unit) * unit; }
int power_below(Index n) {
  return static_cast<int>(std::bit_floor<std::uint64_t>(std::clamp<Index>(n, 1, 1 << 30)));
}
int power_above(Index n) { return power_below(2 * n - 1); }

bool is_wide(const Workload& work) { return work.kernel.request.dimension > kMostHeldCoordinates; }
int parts(const Workload& work) { return work.kernel.declaration.complex_entries ? 2 : 1; }
int outputs(const Workload& work) {
  return parts(work) * (work.transposed ? work.kernel.columns() : work.kernel.rows());
}
int inputs(const Workload& work) {
  return parts(work) * (work.transposed ? work.kernel.rows() : work.kernel.columns());
}

// Unrelated attributes on the two sides leave the two entries of a pair nothing to share.
bool worth_mirroring(const Workload& work) {
  const Declaration& declared = work.kernel.declaration;
  return work.can_mirror &&
         (work.kernel.symmetric() || declared.reads == Reads::distance ||
          (declared.target_attributes.empty() && declared.source_attributes.empty()));
}

// Consumer cards have hardly any double-precision tensor cores, and sm_75 has no TF32.
bool suits_tensor_cores(const Workload& work, const DeviceFacts& device) {
  const int sm = device.architecture;
  const bool has_them = work.single ? sm >= 80 : sm == 80 || sm == 90 || sm == 100;
  return has_them && inputs(work) * outputs(work) <= kMostTensorProducts;
}

int rows_of_tile(const LoopShape& shape) {
  return !shape.gpu ? shape.rows : shape.rows * (shape.tensor ? 8 : kWarp);
}

// What a lane keeps for each of its rows.
int registers_per_row(const Workload& work, const LoopShape& shape) {
  const ResolvedKernel& kernel = work.kernel;
  const int dimension = is_wide(work) ? 0 : kernel.request.dimension;
  const int attributes =
      std::max(total_width(kernel.target_attributes()), total_width(kernel.source_attributes()));
  const int sums = shape.tensor
                       ? shape.vectors * outputs(work) / (work.single ? 2 : 4)
                       : shape.vectors * (outputs(work) + (shape.mirrored ? inputs(work) : 0));
  return (dimension + 1 + attributes + sums) * (work.single ? 1 : 2);
}

// Small problems take small tiles, so that every multiprocessor has work and little is padding.
bool fills_device(const Workload& work, const DeviceFacts& device, const LoopShape& shape) {
  const Index rows = rows_of_tile(shape);
  const Index tiles = ceil_div(work.rows, rows);
  const Index cells = shape.mirrored ? tiles * tiles / 2 : tiles * ceil_div(work.columns, 256);
  return cells >= Index{device.multiprocessors} * kResidentWarps &&
         tiles * rows * 3 <= work.rows * 4;
}

void set_unroll(LoopShape& shape, const Workload& work) {
  const int per_column = shape.rows * (shape.tensor ? 2 : 1) *
                         (work.operations + shape.vectors * inputs(work) * outputs(work));
  shape.unroll = tune("T_UNROLL", std::min(power_below(kOperationsInLoop / per_column), 4));
}

LoopShape first_choice(const Workload& work, const DeviceFacts& device) {
  LoopShape shape;
  shape.gpu = device.gpu();
  shape.mirrored = worth_mirroring(work);
  shape.transposed = work.transposed && !(work.can_mirror && work.kernel.symmetric());
  shape.centred = work.centred && work.kernel.reads() == Reads::points;
  const int fields = std::max(inputs(work), outputs(work));
  shape.vectors = std::min(power_above(work.vectors), std::max(power_below(8 / fields), 2));
  if (!shape.gpu) {
    shape.rows = kCpuTileRows / std::min(power_below(shape.vectors * fields), 4);
    if (is_wide(work)) shape.rows = kWideTileRows;
    return shape;
  }
  shape.tensor = tune("T_TENSOR", suits_tensor_cores(work, device) &&
                                      work.vectors > (shape.mirrored && fields == 1 ? 8 : 4));
  if (shape.tensor) {
    shape.mirrored = false;
    shape.vectors = std::clamp(power_above(work.vectors), 8, std::max(power_below(32 / fields), 8));
  }
  shape.vectors = tune("T_VECTORS", shape.vectors);
  if (is_wide(work)) {
    shape.rows = shape.tensor ? kWideTileRows / 8 : kWideTileRows / kWarp;
    shape.far = tune("T_FAR", suits_tensor_cores(work, device));
  } else {
    const int least = shape.tensor ? 2 : 1;
    shape.rows = std::clamp(power_below(std::min(kRegistersForRows / registers_per_row(work, shape),
                                                 kOperationsInLoop / work.operations)),
                            least, kMostLaneRows);
    while (shape.rows > least && !fills_device(work, device, shape)) shape.rows /= 2;
    shape.rows = tune("T_ROWS", shape.rows);
    // A box covers a chunk of rows.
    shape.far = tune("T_FAR", work.kernel.request.dimension <= kMostFarDimensions &&
                                  work.operations <= kLongKernel && rows_of_tile(shape) >= kChunk);
  }
  shape.blocks = tune("T_BLOCKS", 1);
  set_unroll(shape, work);
  return shape;
}

CellGrid mirrored_grid(const Workload& work, int least, int most, Index cells_wanted) {
  int side = most;
  while (side > least && square(work.rows / side) / 2 < cells_wanted) side /= 2;
  side = tune("T_SIDE", side);
  const int groups = static_cast<int>(ceil_div(work.rows, side)) | 1;
  return {side, side, groups, groups / 2 + 1};
}

// Cells stay long enough to pay for loading their rows, unless that would leave the device idle.
CellGrid plain_grid(const Workload& work, int rows, int most_columns, Index cells_wanted) {
  const Index groups = ceil_div(work.rows, rows);
  const Index even = work.columns * groups / cells_wanted;
  const Index wanted = std::clamp<Index>(std::max(even, std::min<Index>(even * kWavesWanted, 512)),
                                         kChunk, most_columns);
  const Index steps = ceil_div(work.columns, wanted);
  const Index columns = round_up(ceil_div(work.columns, std::max<Index>(steps, 1)), kChunk);
  return {rows, static_cast<int>(columns), static_cast<int>(groups),
          columns == 0 ? 0 : static_cast<int>(ceil_div(work.columns, columns))};
}

}  // namespace

int operations_in(const Compiled& stages) {
  const Arithmetic counts = arithmetic_in(stages, "entry_at");
  return counts.in_single + counts.in_double;
}

LoopShape fit_loop(const Workload& work, const DeviceFacts& device,
                   const std::function<const Compiled&(const LoopShape&)>& compile) {
  LoopShape shape = first_choice(work, device);
  const int least = is_wide(work) ? shape.rows : shape.tensor ? 2 : 1;
  while (resources_of(compile(shape)).spill_bytes > tune("T_SPILL", 0) &&
         (shape.unroll > 1 || shape.rows > least)) {
    if (shape.unroll == 1 || shape.rows > 2 * least) shape.rows = std::max(shape.rows / 2, least);
    shape.unroll = 1;
    shape.far = shape.far && rows_of_tile(shape) >= kChunk;
  }
  return shape;
}

Schedule schedule_for(const Workload& work, const DeviceFacts& device, const LoopShape& shape) {
  // A kernel with loops of its own costs more than its instructions show.
  const bool slow = work.operations > kLongKernel || work.kernel.request.dimension > 128;
  const int tile = rows_of_tile(shape);
  const Index wanted =
      shape.gpu ? Index{device.multiprocessors} * kResidentWarps * kWavesWanted : kCpuCellsWanted;
  Schedule schedule{};
  if (shape.mirrored) {
    const int most = shape.gpu ? kLargestMirroredCell / (slow ? 4 : 1) : kCpuTileRows;
    schedule.grid = mirrored_grid(work, shape.gpu ? tile : 128, most, wanted);
  } else {
    schedule.grid = plain_grid(work, shape.gpu ? tile : std::min(tile, 256),
                               kMostCellColumns / (slow || !shape.gpu ? 8 : 1),
                               shape.gpu ? 2 * wanted : wanted / 4);
  }
  const CellGrid& grid = schedule.grid;
  schedule.slots_per_step = shape.mirrored ? 2 : 1;
  schedule.slot_size = grid.slot_stride() * shape.vectors * outputs(work);
  const Index step_bytes =
      std::max<Index>(schedule.slot_size * schedule.slots_per_step * (work.single ? 4 : 8), 1);
  const Index fitting =
      std::max<Index>((shape.gpu ? kGpuScratchBytes : kCpuScratchBytes) / step_bytes, 1);
  const Index passes = std::max<Index>(ceil_div(grid.steps, fitting), 1);
  schedule.steps_per_pass = static_cast<int>(std::max<Index>(ceil_div(grid.steps, passes), 1));
  const int slots = schedule.steps_per_pass * schedule.slots_per_step;
  if (passes > 1 || slots > tune("T_DIRECT", kSlotsReadDirectly)) {
    const Index ways = shape.gpu ? kThreadsToCollect / std::max<Index>(schedule.slot_size, 1) : 1;
    schedule.ways =
        static_cast<int>(std::clamp<Index>(ways, 1, std::clamp(slots / 8, 1, kSlotsReadDirectly)));
  }
  const double per_pair = (work.operations + 2.0 * work.kernel.request.dimension +
                           shape.vectors * inputs(work) * outputs(work)) *
                          (slow ? 8 : 1);
  const double per_cell = per_pair * grid.cell_rows * std::max(grid.cell_columns, 1);
  schedule.cells_per_launch =
      shape.gpu
          ? device.multiprocessors *
                std::max<Index>(static_cast<Index>(kOperationsPerLaunch / per_cell), kResidentWarps)
          : 16;
  return schedule;
}

const char* loop_name(const LoopShape& shape) {
  return shape.tensor ? "tensor" : shape.mirrored ? "mirrored" : "plain";
}

}  // namespace pairmat
