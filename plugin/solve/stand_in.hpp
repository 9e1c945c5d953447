// A cheaper operator for the iterations: the exact sum in single precision, or a method
// on a tree. Its error is that of one round of refinement.
#pragma once

#include "plugin/solve/system.hpp"
#include "plugin/solve/task.hpp"

namespace pairmat::solving {

struct StandIn {
  std::unique_ptr<Method> method;
  double floor = 0;  // What a round can reduce the residual by.
  double product_cost = 0;
  StandInReport report;
};

struct Outlook {
  double products = 0;   // That are still to come.
  double reduction = 1;  // Of the residual, in all.
  // |A⁻¹r| / |r| for a rough r. It is asked only if a stand-in may pay.
  std::function<double()> amplification;
};

// The one that would end the solve soonest, if that is sooner than A itself would.
std::optional<StandIn> choose_stand_in(const Task& task, const Outlook& outlook);

}  // namespace pairmat::solving
