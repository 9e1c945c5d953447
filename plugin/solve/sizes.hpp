// How large a preconditioner to build.
#pragma once

#include "plugin/solve/costs.hpp"

namespace pairmat::solving {

// A preconditioner needs as many unknowns at each target as at each source.
bool can_precondition(const Problem& problem);
void require_preconditionable(const Problem& problem);

// What a solve builds in turn for as long as it converges slowly, each several times dearer than
// the last. `product` is the cost of one with A.
std::vector<InverseSize> ladder_of_sizes(const Problem& problem, const Costs& costs,
                                         double product);

// For a preconditioner that gets no second try.
InverseSize size_for(const pairmat_preconditioner_options& options, const Problem& problem,
                     const Costs& costs, double product);

// Of one product with the operator as it is.
double product_cost(const Problem& problem, const Method& method, const Costs& costs);

}  // namespace pairmat::solving
