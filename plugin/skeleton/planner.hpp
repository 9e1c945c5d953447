// From a tolerance to a tree and skeletons that are seen to keep it.
#pragma once

#include "plugin/tree/tree_plan.hpp"

namespace pairmat {

// `earlier` is the plan for other points or parameters, or null.
PlanOutcome plan_skeleton(const Problem& problem, Device& device, Queue& queue,
                          const TreePlan* earlier);

}  // namespace pairmat
