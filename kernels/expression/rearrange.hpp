// Rewrites a formula so that a pair costs as few operations as it can.
#pragma once

#include "kernels/expression/graph.hpp"

namespace pairmat::expression {

// The formula is factor · body, where the body's r2 stands for r2_factor · r².
struct Rearranged {
  Id factor;
  Id r2_factor;
  Id body;       // May be NaN at r = 0 where the formula is not.
  Id safe_body;  // Finite wherever the formula is.
};

Rearranged rearrange(Graph& graph, Id formula);

}  // namespace pairmat::expression
