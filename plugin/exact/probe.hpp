// Evaluates sampled pairs at set-up, to catch what would otherwise be a silently wrong result.
#pragma once

#include <functional>
#include <optional>

#include "plugin/exact/kernel_instance.hpp"

namespace pairmat {

// A few points' indices in the input, and their coordinates as given, point by point.
struct Located {
  std::vector<int> indices;
  std::vector<double> coordinates;
};
using Locate = std::function<Located(const std::vector<PointQuery>&)>;

Locate locate_on_host(const Problem& problem, const Layout& layout);

// Refuses a false declaration, and single precision where the kernel leaves its range or is
// singular between merged points. Returns the rule for coincident points, if there are any.
std::optional<Rule> probe_kernel(const Problem& problem, const Layout& layout, const Locate& locate,
                                 const KernelInstance& kernel, Device& device, Queue& queue);

}  // namespace pairmat
