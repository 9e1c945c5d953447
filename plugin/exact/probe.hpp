// Evaluates sampled pairs at set-up, to catch what would otherwise be a silently wrong result.
#pragma once

#include <optional>

#include "plugin/exact/kernel_instance.hpp"

namespace pairmat {

// Refuses a false declaration, and single precision where the kernel leaves its range or is
// singular between merged points. Returns the rule for coincident points, if there are any.
std::optional<Rule> probe_kernel(const Problem& problem, const Layout& layout,
                                 const KernelInstance& kernel, Device& device, Queue& queue);

}  // namespace pairmat
