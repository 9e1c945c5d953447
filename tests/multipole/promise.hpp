// Holds an operator to what its tolerance promises, against the exact sum on every row.
#pragma once

#include "tests/multipole/clouds.hpp"
#include "tests/plugin/support.hpp"

namespace pairmat::test {

Options with_tolerance(const std::string& kernel, const Dense& points, double tolerance,
                       const NamedArrays& parameters = {});

// The same operator with no tolerance.
Options exactly(Options options);

// The report names the multipole method, and some level has a basis.
testing::AssertionResult has_far_field(const Operator& op);

// For x of mixed signs, constant, and as a wave along the first axis if that is given.
testing::AssertionResult keeps_promise(const Operator& op, const Operator& exact,
                                       pairmat_operation operation = PAIRMAT_NO_TRANSPOSE,
                                       const Dense* points = nullptr);

// Sanitized, the algebra of large tables would take minutes.
#define PAIRMAT_SKIP_IF_SANITIZED() \
  if (kSanitized) GTEST_SKIP() << "its tables are too slow to work out under the sanitizers"

}  // namespace pairmat::test
