// How far a result is from the oracle's.
#pragma once

#include <span>

#include "cpu_reference/reference.hpp"

namespace pairmat::reference {

struct Comparison {
  double error = 0;  // Infinite if anything is not finite.
  std::size_t worst = 0;
  double worst_error = 0;  // Over the root-mean-square size of an entry.
};

// ‖found − expected‖ over the larger of ‖expected‖ and the norm of its terms. The second matters
// only where the sums cancel, and no finite precision could match them relatively.
//
// The values interleave `series` components or right-hand sides. Each is judged by itself, so that
// a potential cannot hide its forces.
Comparison compare(std::span<const Scalar> found, const Rows& expected, Index series = 1);

}  // namespace pairmat::reference
