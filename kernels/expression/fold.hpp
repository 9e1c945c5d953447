// Gathers the constants of each product into one, which is then computed once instead of per pair.
#pragma once

#include "kernels/expression/graph.hpp"

namespace pairmat::expression {

struct Product {
  Id constant;  // Uniform.
  Id varying;   // The number 1 if nothing varies.
};

// Roots and reciprocals come out as pow with a number for its exponent.
Product fold_constants(Graph& graph, Id formula);

}  // namespace pairmat::expression
