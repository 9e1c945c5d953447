// The solve's outer loop. Each round runs a Krylov method on the true residual, and then recomputes
// that with A itself. A column keeps a round's correction only if it gains by it.
#pragma once

#include "plugin/solve/system.hpp"
#include "plugin/solve/task.hpp"

namespace pairmat::solving {

// The system's arrays are where the device reaches them. It leaves the best iterate in x.
SolveReport refine(const Task& task);

}  // namespace pairmat::solving
