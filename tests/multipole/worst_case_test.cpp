// Inputs for which a plan that suits a random x on plain points would miss the tolerance.
#include <cmath>

#include "tests/multipole/promise.hpp"

namespace pairmat::test {
namespace {

PAIRMAT_SUITE(WorstCase, every_device());

// The x that power iteration finds for the error, against the least that the promise allows any x.
double worst_error_over_gain(const Operator& op, const Operator& exact) {
  const auto error = [&](const Dense& x, pairmat_operation operation) {
    return times(op, x, operation) + -1.0 * times(exact, x, operation);
  };
  const Dense signs = Dense::random(op.columns(), 16, false);
  Dense x = Dense::random(op.columns(), 1, false);
  for (int step = 0; step < 3; ++step) {
    x = error(error((1 / x.norm()) * x, PAIRMAT_NO_TRANSPOSE), PAIRMAT_TRANSPOSE);
  }
  const double gain = times(exact, signs).norm() / signs.norm();
  return error(x, PAIRMAT_NO_TRANSPOSE).norm() / x.norm() / gain;
}

TEST_P(WorstCase, CompactTargetsBesideTheSources) {
  Options options = with_tolerance("laplace2d", cloud_named("cube", 8000, 2), 1e-6);
  options.targets = (0.01 * cloud_named("cube", 1000, 2, 2) + Dense(1000, 2, 1.02)).array();
  const Operator op = make(options);
  EXPECT_TRUE(has_far_field(op));
  EXPECT_LT(worst_error_over_gain(op, make(exactly(options))), 1e-6);
}

TEST_P(WorstCase, ASmoothKernelThatNearlyCancelsMostVectors) {
  PAIRMAT_SKIP_IF_SANITIZED();
  const Options options =
      with_tolerance("gaussian", cloud_named("cube", 8000, 2), 1e-6, {{"lengthscale", 0.3}});
  const Operator op = make(options);
  EXPECT_TRUE(has_far_field(op));
  EXPECT_LT(worst_error_over_gain(op, make(exactly(options))), 1e-6);
}

TEST_P(WorstCase, WeightsThatLeaveOnlyTheFarField) {
  PAIRMAT_SKIP_IF_SANITIZED();
  const Dense points = cloud_named("cube", 6000, 2);
  Options options = with_tolerance("gaussian", points, 1e-6, {{"lengthscale", 0.05}});
  const auto where = [&](double low, double high, double value) {
    return Dense(6000, 1,
                 [&](Index i, Index) {
                   return low < points(i).real() && points(i).real() < high ? value : 0;
                 })
        .array();
  };
  options.weights = where(0, 0.2, 1e6);
  options.left = where(0.45, 1, 1);
  EXPECT_TRUE(keeps_promise(make(options), make(exactly(options))));
}

TEST_P(WorstCase, AKernelThatWakesAtTheCloudsDiameter) {
  PAIRMAT_SKIP_IF_SANITIZED();
  Dense points = cloud_named("cube", 4000, 2);
  points(0, 0) = points(0, 1) = 0;
  points(1, 0) = points(1, 1) = 1;
  const Options options =
      with_tolerance("exp(-r2/0.0001) + (r > 1.39 ? r - 1.39 : 0)", points, 1e-6);
  EXPECT_TRUE(keeps_promise(make(options), make(exactly(options))));
}

// It lies within the leaves, where no table meets it.
TEST_P(WorstCase, AJumpKeepsDoublePrecision) {
  PAIRMAT_SKIP_IF_SANITIZED();
  const Operator op =
      make(with_tolerance("r < 0.1 ? 1 - 5*r : 0", cloud_named("cube", 300, 2), 1e-2));
  EXPECT_EQ(field(op.describe(), "/multipole/inner_precision"), "double");
}

TEST_P(WorstCase, AttributesBeyondSinglePrecisionOrPastWhereTheKernelIsLinear) {
  PAIRMAT_SKIP_IF_SANITIZED();
  Options options =
      with_tolerance("(q.m < 1e40 ? q.m : 1e40) / r", cloud_named("cube", 1000, 1), 1e-3);
  Dense masses(1000, 1, 1);
  masses(17) = 1e39;
  options.sources.attributes = {{"m", masses.array()}};
  const Operator op = make(options);
  EXPECT_TRUE(has_far_field(op));
  EXPECT_TRUE(keeps_promise(op, make(exactly(options))));
  options.sources.attributes = {{"m", (100.0 * masses).array()}};
  EXPECT_TRUE(refused([&] { make(options); }, PAIRMAT_INVALID_ARGUMENT, {"linear"}));
}

}  // namespace
}  // namespace pairmat::test
