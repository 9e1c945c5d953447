// Reads the parts of A around K: the three diagonals and the sparse correction.
#pragma once

#include "plugin/problem.hpp"

namespace pairmat {

// `problem` has its kernel and points already.
OuterTerms read_outer_terms(const pairmat_options& options, const Problem& problem,
                            const ArrayReader& reader);

}  // namespace pairmat
