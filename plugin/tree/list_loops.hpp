// Compiles and shapes the tile loops that run over a tree's lists.
#pragma once

#include "kernels/compile/program_text.hpp"
#include "plugin/tree/setting.hpp"
#include "tiles/tree/list_arguments.hpp"

namespace pairmat {

struct ListLoop {
  std::shared_ptr<const LoadedProgram> program;
  Function tiles;
  int task_rows;
};

// The masked loop of the default kind also holds the stage `sample`.
ListLoop masked_loop(const Setting& setting, const PassKind& kind);
ListLoop clear_loop(const Setting& setting, const PassKind& kind, bool single);
ListLoop mirrored_loop(const Setting& setting, const PassKind& kind, bool single);

// With the kernel filled in, and a step of one row.
ListArguments list_arguments(const KernelInstance& kernel);

// Vectors in spatial order, as `pack` leaves and `finish` takes them.
ListValues field_values(double* fields, Index stride, int components, int parts);

}  // namespace pairmat
