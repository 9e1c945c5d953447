// Shares a tolerance among the levels of a tree.
#pragma once

#include "plugin/multipole/survey.hpp"
#include "plugin/tree/tree.hpp"

namespace pairmat {

struct ErrorBudget {
  double relative;  // What the far field may add to the error of a product.
  double row_norm;  // See RowCheck::typical_row.
};

// How many points of a side share a box with the average one, at this level.
double crowd_at(const Tree& tree, int level, int side);

// For each level, the error that an entry may have, over the level's unit. It is 0 for a level that
// can be left out.
std::vector<double> level_errors(const Setting& setting, const Survey& survey, const Tree& tree,
                                 const ErrorBudget& budget);

}  // namespace pairmat
