// What every part of a method on a tree is given.
#pragma once

#include <array>

#include "plugin/exact/kernel_instance.hpp"
#include "tiles/tree/arguments.hpp"

namespace pairmat {

using Widths = std::array<double, kTreeAxes>;

// What one run of the far and near fields does.
struct PassKind {
  bool transposed = false;
  int vectors = 1;  // As the tile loop counts them.

  int row_side() const { return transposed ? kSources : kTargets; }
  int column_side() const { return 1 - row_side(); }
  auto operator<=>(const PassKind&) const = default;
};

// Where the method runs, and on what. The problem is in double precision.
struct Setting {
  Setting(Problem given, Device& on_device, Queue& on_queue);

  Problem problem;
  Device& device;
  Queue& queue;
  std::shared_ptr<const KernelInstance> kernel;
  // For each side, or 1 where there are none.
  double largest_scales[2];
  double largest_attributes[2];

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
  const HostArray& scales(int side) const {
    return side == kTargets ? problem.terms->left : problem.terms->weights;
  }
  std::vector<DeclaredAttribute> attributes(int side) const {
    return side == kTargets ? problem.kernel.target_attributes()
                            : problem.kernel.source_attributes();
  }
};

}  // namespace pairmat
