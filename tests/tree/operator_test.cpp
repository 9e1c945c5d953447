// With a tolerance, the operator still does all that the exact one does, and is still linear.
#include <omp.h>

#include <algorithm>

#include "tests/tree/promise.hpp"

namespace pairmat::test {
namespace {

PAIRMAT_SUITE(TreeOperator, every_device());

// Complex, not symmetric, and linear in an attribute.
Options skewed(const ByMethod& by, const Dense& sources, double tolerance) {
  Options options = by("q.charge * exp(2i*d[0]) * (1 + d[1]) / r", sources, tolerance);
  options.sources.attributes = {{"charge", Dense::random(sources.rows, 1, false, 3).array()}};
  return options;
}

Number inner(const Dense& a, const Dense& b) { return (a.under(PAIRMAT_ADJOINT) * b)(0); }

TEST_P(TreeOperator, EveryPartOfAUnderEveryOperation) {
  PAIRMAT_SKIP_IF_SANITIZED();
  for_each_method([](const ByMethod& by) {
    constexpr Index kSources = 3000;
    for (const Index targets : {kSources, Index{1700}}) {
      Options options = skewed(by, cloud_named("plummer", kSources, 2), 1e-7);
      if (targets != kSources) options.targets = cloud_named("cube", targets, 2, 2).array();
      if (targets == kSources) options.shift = Number(2, 1);
      options.left = Dense::random(targets, 1, true, 4).array();
      options.weights = Dense::random(kSources, 1, true, 5).array();
      options.correction_pattern = scattered_pattern(targets, kSources);
      options.correction_values =
          Dense::random(options.correction_pattern.row_offsets.back(), 1, true, 6).array();
      options.correction_replaces = true;
      const Operator op = make(options);
      const Operator exact = make(exactly(options));
      EXPECT_TRUE(has_far_field(op));
      for (const pairmat_operation operation : kOperations) {
        EXPECT_TRUE(keeps_promise(op, exact, operation)) << "operation " << operation;
      }

      const Dense x = Dense::random(kSources, 1, true, 7);
      const Dense y = Dense::random(targets, 1, true, 8);
      const Dense product = times(op, x);
      EXPECT_LT(std::abs(inner(y, product) - inner(times(op, y, PAIRMAT_ADJOINT), x)),
                1e-14 * product.norm() * y.norm());
      EXPECT_TRUE(within(1e-13, times(op, Number(0, 3) * x), Number(0, 3) * product));

      Stored found(Dense(3, 2), PAIRMAT_COMPLEX128);
      Stored expected = found;
      op.entries({4, 9, 1600}, {9, 2999}, found.view());
      exact.entries({4, 9, 1600}, {9, 2999}, expected.view());
      EXPECT_TRUE(within(1e-15, found.read(), expected.read()));
    }
  });
}

TEST_P(TreeOperator, ASymmetricOperatorStaysSymmetric) {
  for_each_method([](const ByMethod& by) {
    const Operator op = make(by("laplace2d", cloud_named("plummer", 3000, 2), 1e-5));
    EXPECT_TRUE(has_far_field(op));
    const Dense x = Dense::random(3000, 1, false, 1);
    const Dense y = Dense::random(3000, 1, false, 2);
    EXPECT_LT(std::abs(inner(y, times(op, x)) - inner(times(op, y), x)),
              1e-14 * times(op, x).norm() * y.norm());
  });
}

// The near field takes each pair once, though its two entries differ and so do the block's sides.
TEST_P(TreeOperator, AGradientBetweenUnlikeAttributesHasItsTrueTranspose) {
  PAIRMAT_SKIP_IF_SANITIZED();
  for_each_method([](const ByMethod& by) {
    Options options = by("p.a * q.b / r", cloud_named("plummer", 2500, 2), 1e-6);
    options.sources.attributes = {{"a", Dense::random(2500, 1, false, 3).array()},
                                  {"b", Dense::random(2500, 1, false, 4).array()}};
    options.target_derivative = PAIRMAT_GRADIENT;
    const Operator op = make(options);
    EXPECT_TRUE(has_far_field(op));
    EXPECT_TRUE(keeps_promise(op, make(exactly(options))));
    const Dense x = Dense::random(2500, 1, false, 1);
    const Dense y = Dense::random(5000, 1, false, 2);
    const Dense product = times(op, x);
    EXPECT_LT(std::abs(inner(y, product) - inner(times(op, y, PAIRMAT_TRANSPOSE), x)),
              1e-14 * product.norm() * y.norm());
  });
}

TEST_P(TreeOperator, ManyVectorsOfAnySizeWithAlphaAndBeta) {
  for_each_method([](const ByMethod& by) {
    const Options options = by("laplace2d", cloud_named("cube", 2500, 2), 1e-4);
    const Operator op = make(options);
    const Operator exact = make(exactly(options));
    for (const double size : {1.0, 1e-100, 1e100}) {
      const Dense x = size * Dense::random(2500, 3, true, 1);
      const Dense before = size * Dense::random(2500, 3, true, 2);
      Stored y(before, PAIRMAT_COMPLEX128, Layout::padded_columns);
      op.apply(x.array(), y.view(), {.alpha = Number(0, 2), .beta = -1});
      EXPECT_TRUE(within(1e-4, y.read(), Number(0, 2) * times(exact, x) + -1.0 * before));
    }
  });
}

TEST_P(TreeOperator, TheBitsAreTheSameOnAnyNumberOfThreads) {
  for_each_method([](const ByMethod& by) {
    const Options options = by("laplace2d", cloud_named("plummer", 5000, 2), 1e-4);
    const Dense x = Dense::random(5000, 1, false);
    const Dense first = times(make(options), x);
    const int threads = omp_get_max_threads();
    for (const int count : {1, 3}) {
      omp_set_num_threads(count);
      EXPECT_TRUE(within(0, times(make(options), x), first));
    }
    omp_set_num_threads(threads);
  });
}

TEST_P(TreeOperator, PermutingThePointsPermutesTheResult) {
  for_each_method([](const ByMethod& by) {
    const Dense points = cloud_named("plummer", 3000, 2);
    const Dense x = Dense::random(3000, 1, false);
    const auto permuted = [](const Dense& rows) {
      return Dense(3000, rows.columns, [&](Index i, Index k) { return rows(i * 7 % 3000, k); });
    };
    EXPECT_TRUE(within(0, times(make(by("laplace2d", permuted(points), 1e-5)), permuted(x)),
                       permuted(times(make(by("laplace2d", points, 1e-5)), x))));
  });
}

TEST_P(TreeOperator, PointsMoveAndParametersChangeWithoutCompiling) {
  PAIRMAT_SKIP_IF_SANITIZED();
  for_each_method([](const ByMethod& by) {
    Options options = by("matern32", cloud_named("cube", 4000, 2), 1e-6, {{"lengthscale", 0.2}});
    Operator op = make(options);
    Operator exact = make(exactly(options));
    EXPECT_TRUE(keeps_promise(op, exact));
    const double compiled = compilations();
    for (const Dense& points :
         {cloud_named("cube", 4000, 2, 2), 3.0 * cloud_named("sphere", 4000, 2)}) {
      for (Operator* one : {&op, &exact}) one->move_points(points.array());
      EXPECT_TRUE(has_far_field(op));
      EXPECT_TRUE(keeps_promise(op, exact));
    }
    const std::string boxes = field(op.describe(), "/tree/boxes");
    for (Operator* one : {&op, &exact}) one->set_parameters({{"lengthscale", 0.7}});
    EXPECT_EQ(field(op.describe(), "/tree/boxes"), boxes);
    EXPECT_TRUE(keeps_promise(op, exact));
    EXPECT_EQ(compilations(), compiled);
  });
}

TEST_P(TreeOperator, ANonFiniteXSpoilsNoLaterProduct) {
  for_each_method([](const ByMethod& by) {
    const Operator op = make(by("laplace2d", cloud_named("plummer", 3000, 2), 1e-5));
    const Dense x = Dense::random(3000, 1, false);
    const Dense before = times(op, x);
    EXPECT_TRUE(std::isnan(times(op, Dense(3000, 1, NAN))(0).real()));
    EXPECT_TRUE(within(0, times(op, x), before));
  });
}

}  // namespace
}  // namespace pairmat::test
