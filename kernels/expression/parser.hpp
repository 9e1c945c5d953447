// Reads the user's text into a graph.
#pragma once

#include "kernels/expression/expression.hpp"
#include "kernels/expression/graph.hpp"

namespace pairmat::expression {

Id parse_entry(Graph& graph, const ExpressionRequest& request);
Id parse_at_zero(Graph& graph, const ExpressionRequest& request);

}  // namespace pairmat::expression
