// Holds an operator to what its tolerance promises, against the exact sum on every row.
#pragma once

#include "tests/plugin/support.hpp"
#include "tests/tree/clouds.hpp"

namespace pairmat::test {

Options with_tolerance(const std::string& kernel, const Dense& points, double tolerance,
                       const NamedArrays& parameters = {});

// As `with_tolerance`, for one of the methods on a tree.
struct ByMethod {
  pairmat_method method;
  std::string name;

  Options operator()(const std::string& kernel, const Dense& points, double tolerance,
                     const NamedArrays& parameters = {}) const;
};

void for_each_method(const std::function<void(const ByMethod&)>& test);

// The same operator with no tolerance.
Options exactly(Options options);

// The report names a method on a tree, and some box has a basis.
testing::AssertionResult has_far_field(const Operator& op);

// For x of mixed signs, constant, and as a wave along the first axis if that is given.
testing::AssertionResult keeps_promise(const Operator& op, const Operator& exact,
                                       pairmat_operation operation = PAIRMAT_NO_TRANSPOSE,
                                       const Dense* points = nullptr);

// The x that power iteration finds for the error, against the least that the promise allows any x.
double worst_error_over_gain(const Operator& op, const Operator& exact);

// Sanitized, the algebra of large tables would take minutes.
#define PAIRMAT_SKIP_IF_SANITIZED() \
  if (kSanitized) GTEST_SKIP() << "its tables are too slow to work out under the sanitizers"

}  // namespace pairmat::test
