#include "tests/tree/promise.hpp"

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

Options ByMethod::operator()(const std::string& kernel, const Dense& points, double tolerance,
                             const NamedArrays& parameters) const {
  Options options = with_tolerance(kernel, points, tolerance, parameters);
  options.method = method;
  return options;
}

void for_each_method(const std::function<void(const ByMethod&)>& test) {
  for (const ByMethod& by :
       {ByMethod{PAIRMAT_MULTIPOLE, "multipole"}, ByMethod{PAIRMAT_SKELETON, "skeleton"}}) {
    SCOPED_TRACE(by.name);
    test(by);
  }
}

Options exactly(Options options) {
  options.tolerance = 0;
  options.method = PAIRMAT_AUTO;
  return options;
}

testing::AssertionResult has_far_field(const Operator& op) {
  const std::string report = op.describe();
  if (field(report, "/method") != "exact" && number(report, "/tree/largest_rank") > 0) {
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

double worst_error_over_gain(const Operator& op, const Operator& exact) {
  const auto error = [&](const Dense& x, pairmat_operation operation) {
    return times(op, x, operation) + -1.0 * times(exact, x, operation);
  };
  const Dense signs = Dense::random(op.columns(), 16, false);
  Dense x = Dense::random(op.columns(), 1, false);
  for (int step = 0; step < 3; ++step) {
    x = error(error((1 / x.norm()) * x, PAIRMAT_NO_TRANSPOSE), PAIRMAT_TRANSPOSE);
    if (x.norm() == 0) return 0;
  }
  const double gain = times(exact, signs).norm() / signs.norm();
  return error(x, PAIRMAT_NO_TRANSPOSE).norm() / x.norm() / gain;
}

}  // namespace pairmat::test
