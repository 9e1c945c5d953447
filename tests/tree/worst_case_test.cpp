// Inputs for which a plan that suits a random x on plain points would miss the tolerance.
#include <cmath>

#include "tests/tree/promise.hpp"

namespace pairmat::test {
namespace {

PAIRMAT_SUITE(WorstCase, every_device());

TEST_P(WorstCase, CompactTargetsBesideTheSources) {
  for_each_method([](const ByMethod& by) {
    Options options = by("laplace2d", cloud_named("cube", 8000, 2), 1e-6);
    options.targets = (0.01 * cloud_named("cube", 1000, 2, 2) + Dense(1000, 2, 1.02)).array();
    const Operator op = make(options);
    EXPECT_TRUE(has_far_field(op));
    EXPECT_LT(worst_error_over_gain(op, make(exactly(options))), 1e-6);
  });
}

TEST_P(WorstCase, ASmoothKernelThatNearlyCancelsMostVectors) {
  PAIRMAT_SKIP_IF_SANITIZED();
  for_each_method([](const ByMethod& by) {
    const Options options =
        by("gaussian", cloud_named("cube", 8000, 2), 1e-6, {{"lengthscale", 0.3}});
    const Operator op = make(options);
    EXPECT_TRUE(has_far_field(op));
    EXPECT_LT(worst_error_over_gain(op, make(exactly(options))), 1e-6);
  });
}

TEST_P(WorstCase, WeightsThatLeaveOnlyTheFarField) {
  PAIRMAT_SKIP_IF_SANITIZED();
  for_each_method([](const ByMethod& by) {
    const Dense points = cloud_named("cube", 6000, 2);
    Options options = by("gaussian", points, 1e-6, {{"lengthscale", 0.05}});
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
  });
}

TEST_P(WorstCase, AKernelThatWakesAtTheCloudsDiameter) {
  PAIRMAT_SKIP_IF_SANITIZED();
  for_each_method([](const ByMethod& by) {
    // Whether a skeleton's samples meet the corners is a matter of luck, so it gets many clouds.
    for (unsigned seed = 1; seed <= (by.method == PAIRMAT_SKELETON ? 8U : 1U); ++seed) {
      Dense points = cloud_named("cube", 4000, 2, seed);
      points(0, 0) = points(0, 1) = 0;
      points(1, 0) = points(1, 1) = 1;
      const Options options = by("exp(-r2/0.0001) + (r > 1.39 ? r - 1.39 : 0)", points, 1e-6);
      EXPECT_TRUE(keeps_promise(make(options), make(exactly(options)))) << seed;
    }
  });
}

// It lies within the leaves, where no table meets it.
TEST_P(WorstCase, AJumpKeepsDoublePrecision) {
  PAIRMAT_SKIP_IF_SANITIZED();
  const Operator op =
      make(with_tolerance("r < 0.1 ? 1 - 5*r : 0", cloud_named("cube", 300, 2), 1e-2));
  EXPECT_EQ(field(op.describe(), "/tree/inner_precision"), "double");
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
