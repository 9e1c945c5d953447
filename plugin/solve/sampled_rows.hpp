// Evenly spread rows of op(A), from its exact entries.
#pragma once

#include "plugin/solve/task.hpp"

namespace pairmat::solving {

// The root mean square of their 2-norms, which is |Az| / |z| for a vector z of random signs.
double typical_row_norm(const Task& task);

// An estimate of |b - op(A) x| for each column.
Norms sampled_residuals(const Task& task, const Vectors& b, const Vectors& x);

}  // namespace pairmat::solving
