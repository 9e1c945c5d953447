// From a tolerance to a tree and tables that are seen to keep it.
#pragma once

#include "plugin/tree/tree_plan.hpp"

namespace pairmat {

inline constexpr const char* kSkeletonsAreFaster = "skeletons repay their set-up on this cloud";

// `earlier` is the plan for other points or parameters, or null. With `yields`, it gives way to the
// skeleton method where that promises to be faster.
PlanOutcome plan_multipole(const Problem& problem, Device& device, Queue& queue,
                           const TreePlan* earlier, bool yields);

}  // namespace pairmat
