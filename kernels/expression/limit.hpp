// How a formula in r alone behaves as r falls to zero.
#pragma once

#include <complex>

#include "kernels/declaration.hpp"
#include "kernels/expression/graph.hpp"

namespace pairmat::expression {

// f = value + r2_coefficient · r² + o(r²)
struct Limit {
  std::complex<double> value;           // NaN if there is no finite limit.
  std::complex<double> r2_coefficient;  // Zero if f has no second derivatives there.
};

Limit limit_at_zero(const Graph& graph, Id formula, const Parameters& parameters);

}  // namespace pairmat::expression
