// Decides how accurate each level of a tree must be, and finds its tables.
#pragma once

#include "plugin/multipole/level_table.hpp"
#include "plugin/multipole/tree.hpp"

namespace pairmat {

struct FarLevel {
  TableRequest request;
  std::shared_ptr<const Table> table;     // Null where the far field is negligible.
  std::shared_ptr<const Table> transfer;  // To the level above, if that has a table.
  Widths widths{};
  double unit = 0;
  double error = 0;  // Over the unit. At least the table's.

  const DenseMatrix& basis(int side, BasisPart part) const {
    return table->matrices()[basis_index(side, part)];
  }
};

// One for each level, down to the first whose rank is too high.
using FarField = std::vector<FarLevel>;

struct ErrorBudget {
  double relative;  // What the far field may add to the error of a product.
  double row_norm;  // The root mean square over K's rows, less its constant factor.
};

// It takes from `earlier` whatever is accurate enough.
FarField plan_far_field(const Sampler& sampler, const Survey& survey, const Tree& tree,
                        const ErrorBudget& budget, const FarField& earlier);

}  // namespace pairmat
