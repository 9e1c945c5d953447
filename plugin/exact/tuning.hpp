// Chooses the shape of the tile loop and the grid of cells. Both follow from the problem and the
// device model alone, so the order of the sums never depends on timing, memory or threads.
#pragma once

#include <functional>

#include "kernels/compile/program_text.hpp"
#include "plugin/devices/device.hpp"

namespace pairmat {

// One kind of product.
struct Workload {
  const ResolvedKernel& kernel;
  bool single;
  bool transposed;
  bool can_mirror;  // The targets are the sources.
  bool centred;
  Index rows;  // Points on each side of op(A).
  Index columns;
  Index vectors;   // As the tile loop counts them: a complex one is two under a real kernel.
  int operations;  // Floating-point instructions in one entry, which is 0 on the CPU.
};

// Unrelated attributes on the two sides leave the two entries of a pair nothing to share.
bool shares_mirror_image(const ResolvedKernel& kernel);

// For Workload::operations.
int operations_in(const Compiled& stages);

// Shrinks the tile until `compile` gives a loop that does not spill, or that can shrink no more.
LoopShape fit_loop(const Workload& work, const DeviceFacts& device,
                   const std::function<const Compiled&(const LoopShape&)>& compile);

// Slots go on from pass to pass, and are added to totals in double precision after this many.
inline constexpr int kPassesPerRound = 16;

struct Schedule {
  CellGrid grid;
  int steps_per_pass;
  int slots_per_step;
  Index slot_size;         // In numbers.
  int ways;                // How many totals a row has. 0: the slots go straight to the last stage.
  Index cells_per_launch;  // About 0.1 s by estimate. It has no bearing on the result.

  int passes() const { return (grid.steps + steps_per_pass - 1) / steps_per_pass; }
};

Schedule schedule_for(const Workload& work, const DeviceFacts& device, const LoopShape& shape);

const char* loop_name(const LoopShape& shape);

}  // namespace pairmat
