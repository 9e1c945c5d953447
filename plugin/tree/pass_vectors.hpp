// What a pass reads and writes: fields in the tree's order, in double precision.
#pragma once

#include "plugin/tree/tree.hpp"

namespace pairmat {

struct PassVectors {
  PassVectors() = default;
  PassVectors(const Setting& setting, const Tree& tree, const PassKind& kind) {
    const Sides& sides = tree.layout().sides(kind.transposed);
    total_size = setting.fields(kind, kind.row_side()) * sides.rows.stride;
    packed = setting.device.allocate(sizeof(double) * setting.fields(kind, kind.column_side()) *
                                     sides.columns.stride);
    totals = setting.device.allocate(sizeof(double) * kWays * total_size);
  }

  double* near_totals() const { return totals.as<double>(); }
  double* far_totals() const { return near_totals() + total_size; }

  static constexpr int kWays = 2;  // The two fields have totals of their own, to run side by side.
  Buffer packed;
  Buffer totals;
  Index total_size = 0;
};

}  // namespace pairmat
