// Whether a formula stays the same when target and source change places.
#pragma once

#include "kernels/expression/graph.hpp"

namespace pairmat::expression {

// True only if it follows from algebra and from functions being even, odd or commutative.
// `coincident` says that p and q are the same position, with different attributes.
bool is_symmetric(const Graph& graph, Id formula, bool coincident);

}  // namespace pairmat::expression
