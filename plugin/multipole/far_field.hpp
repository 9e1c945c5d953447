// Finds the tables that each level of a tree needs.
#pragma once

#include "plugin/multipole/error_budget.hpp"
#include "plugin/multipole/level_table.hpp"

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

// It takes from `earlier` whatever is accurate enough, and works out no table above the rank given.
FarField plan_far_field(const Sampler& sampler, const Survey& survey, const Tree& tree,
                        const ErrorBudget& budget, double affordable_rank, const FarField& earlier);

}  // namespace pairmat
