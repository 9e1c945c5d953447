// Compiles and shapes the tile loops that run over a tree's lists.
#pragma once

#include "kernels/compile/program_text.hpp"
#include "plugin/exact/kernel_instance.hpp"
#include "tiles/tree/list_arguments.hpp"

namespace pairmat {

// What one run of the far and near fields does.
struct PassKind {
  bool transposed = false;
  int vectors = 1;  // As the tile loop counts them.

  int row_side() const { return transposed ? kSources : kTargets; }
  int column_side() const { return 1 - row_side(); }
  auto operator<=>(const PassKind&) const = default;
};

// Where the multipole method runs, and on what. The problem is in double precision.
struct Setting {
  Problem problem;
  Device& device;
  Queue& queue;
  std::shared_ptr<const KernelInstance> kernel;

  bool gpu() const { return device.facts().gpu(); }
  int parts() const { return problem.kernel.declaration.complex_entries ? 2 : 1; }
  // Of a target or a source.
  int components(int side) const {
    return side == kTargets ? problem.kernel.rows() : problem.kernel.columns();
  }
  int fields(const PassKind& kind, int side) const {
    return kind.vectors * parts() * components(side);
  }
  const Cloud& cloud(int side) const {
    return side == kTargets ? *problem.targets : *problem.sources;
  }
  std::vector<DeclaredAttribute> attributes(int side) const {
    return side == kTargets ? problem.kernel.target_attributes()
                            : problem.kernel.source_attributes();
  }
};

struct ListLoop {
  std::shared_ptr<const LoadedProgram> program;
  Function tiles;
  int task_rows;
};

// The masked loop of the default kind also holds the stage `sample`.
ListLoop masked_loop(const Setting& setting, const PassKind& kind);
ListLoop clear_loop(const Setting& setting, const PassKind& kind, bool single);

// With the kernel filled in, and a step of one row.
ListArguments list_arguments(const KernelInstance& kernel);

// Vectors in spatial order, as `pack` leaves and `finish` takes them.
ListValues field_values(double* fields, Index stride, int components, int parts);

}  // namespace pairmat
