// Writes formulas out as a kernel file.
#pragma once

#include <optional>
#include <string>

#include "kernels/declaration.hpp"
#include "kernels/expression/graph.hpp"

namespace pairmat::expression {

// The members of a Kernel. The factors are uniform, and left out if they are the number 1.
struct KernelFormulas {
  Id entry;
  Id factor;
  Id r2_factor;
  std::optional<Id> at_zero;
  std::optional<Id> limit;
};

// The user's names appear only inside the string literals of the declaration, so none can collide
// with C++. What is uniform is computed by the constructor, in double precision.
std::string write_kernel(const Graph& graph, const KernelFormulas& formulas,
                         const Declaration& declaration);

}  // namespace pairmat::expression
