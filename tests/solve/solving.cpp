#include "tests/solve/solving.hpp"

#include <cmath>

namespace pairmat::test {

Solved solved(const Operator& op, const Dense& b, SolveOptions how, const Dense* guess) {
  const bool complex = op.shape().is_complex != 0 || b.is_complex();
  Stored x(guess != nullptr ? *guess : Dense(b.rows, b.columns, NAN),
           complex ? PAIRMAT_COMPLEX128 : PAIRMAT_FLOAT64);
  how.has_guess = guess != nullptr;
  const Solution solution = op.solve(b.array(), x.view(), how);
  return {solution, x.read()};
}

double residual_of(const Dense& matrix, const Dense& x, const Dense& b) {
  const Dense residual = b + Number(-1) * (matrix * x);
  double largest = 0;
  for (Index c = 0; c < b.columns; ++c) {
    const auto norm = [&](const Dense& of) {
      return Dense(of.rows, 1, [&](Index i, Index) { return of(i, c); }).norm();
    };
    const double relative = norm(residual) == 0 ? 0 : norm(residual) / norm(b);
    largest = std::isnan(relative) ? INFINITY : std::max(largest, relative);
  }
  return largest;
}

testing::AssertionResult solves(const Solved& result, const Dense& matrix, const Dense& b,
                                double rtol) {
  const double residual = residual_of(matrix, result.x, b);
  if (result.converged() && residual <= rtol &&
      std::abs(residual - result.residual) <= 0.01 * rtol) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "the true residual is " << residual << ": " << result.report;
}

Dense inverse_times(const Preconditioner& m, const Dense& x, pairmat_operation operation) {
  Stored y(Dense(x.rows, x.columns, NAN), PAIRMAT_COMPLEX128);
  m.apply(x.array(), y.view(), {.operation = operation});
  return y.read();
}

Problem shifted(Problem problem, Number shift) {
  problem.shift(Dense(1, 1, shift));
  return problem;
}

Options covariance(const Dense& points, double lengthscale, double shift) {
  Options options;
  options.kernel = "gaussian";
  options.parameters = {{"lengthscale", lengthscale}};
  options.sources = points.array();
  options.shift = shift;
  return options;
}

}  // namespace pairmat::test
