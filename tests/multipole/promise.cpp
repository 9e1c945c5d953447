#include "tests/multipole/promise.hpp"

#include <cmath>

namespace pairmat::test {

Options with_tolerance(const std::string& kernel, const Dense& points, double tolerance,
                       const NamedArrays& parameters) {
  Options options;
  options.kernel = kernel;
  options.parameters = parameters;
  options.sources = points.array();
  options.tolerance = tolerance;
  options.method = PAIRMAT_MULTIPOLE;
  return options;
}

Options exactly(Options options) {
  options.tolerance = 0;
  options.method = PAIRMAT_AUTO;
  return options;
}

testing::AssertionResult has_far_field(const Operator& op) {
  const std::string report = op.describe();
  if (field(report, "/method") == "multipole" && number(report, "/multipole/largest_rank") > 0) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << report;
}

testing::AssertionResult keeps_promise(const Operator& op, const Operator& exact,
                                       pairmat_operation operation, const Dense* points) {
  const Index size = operation == PAIRMAT_NO_TRANSPOSE ? op.columns() : op.rows();
  const double tolerance = number(op.describe(), "/tolerance");
  Dense signs = Dense::random(size, 1, false);
  for (Number& x : signs.values) x = std::copysign(1.0, x.real());
  std::vector<Dense> vectors{signs, Dense(size, 1, 1)};
  if (points != nullptr) {
    vectors.emplace_back(size, 1, [&](Index i, Index) {
      return std::cos(40 * (*points)(i / (size / points->rows)).real());
    });
  }
  double gain = 0;
  for (const Dense& x : vectors) {
    const Dense expected = times(exact, x, operation);
    if (&x == &vectors.front()) gain = expected.norm() / x.norm();
    const double error = (times(op, x, operation) + -1.0 * expected).norm();
    const double allowed = tolerance * std::max(expected.norm(), gain * x.norm());
    if (!(error <= allowed)) {
      return testing::AssertionFailure() << "vector " << &x - vectors.data() << " is off by "
                                         << error / allowed << " tolerances: " << op.describe();
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace pairmat::test
