// The tolerance is kept over kernels, clouds and dimensions, by the multipole method itself.
#include <cstdlib>

#include "tests/tree/promise.hpp"

namespace pairmat::test {
namespace {

class Tolerance : public OnBackend {
 protected:
  static void sweep(Options options, const Dense& points, const std::vector<double>& tolerances) {
    options.sources.coordinates = points.array();
    const Operator exact = make(exactly(options));
    for (const double tolerance : tolerances) {
      options.tolerance = tolerance;
      const Operator op = make(options);
      EXPECT_TRUE(has_far_field(op));
      EXPECT_TRUE(keeps_promise(op, exact, PAIRMAT_NO_TRANSPOSE, &points));
    }
  }

  static Options kernel(const std::string& text, const NamedArrays& parameters = {}) {
    return with_tolerance(text, Dense(0, 1), 0, parameters);
  }
};
INSTANTIATE_TEST_SUITE_P(, Tolerance, testing::ValuesIn(every_device()),
                         testing::PrintToStringParamName());

TEST_P(Tolerance, LaplaceOnEveryCloud) {
  PAIRMAT_SKIP_IF_SANITIZED();
  for (const char* name : {"cube", "sphere", "plummer", "plane", "line", "clusters", "faces"}) {
    SCOPED_TRACE(name);
    sweep(kernel("laplace"), cloud_named(name, 12'000), {1e-2, 1e-3, 1e-4, 1e-5, 1e-6});
  }
}

TEST_P(Tolerance, LaplaceToNineDigits) {
  PAIRMAT_SKIP_IF_SANITIZED();
  sweep(kernel("laplace"), cloud_named("cube", 8000), {1e-9});
}

TEST_P(Tolerance, LaplaceToTwelveDigits) {
  if (std::getenv("PAIRMAT_TEST_SLOW") == nullptr) {
    GTEST_SKIP() << "its table takes half a minute and 1 GB; set PAIRMAT_TEST_SLOW=1";
  }
  sweep(kernel("laplace"), cloud_named("cube", 8000), {1e-12});
}

TEST_P(Tolerance, EveryToleranceInTwoDimensions) {
  PAIRMAT_SKIP_IF_SANITIZED();
  for (const char* name : {"cube", "sphere", "plummer", "line", "clusters", "faces"}) {
    SCOPED_TRACE(name);
    for (const Options& options :
         {kernel("laplace2d"), kernel("matern32", {{"lengthscale", 0.2}})}) {
      sweep(options, cloud_named(name, 4000, 2), {1e-2, 1e-4, 1e-6, 1e-8, 1e-10, 1e-12});
    }
  }
}

TEST_P(Tolerance, AFormulaInOneDimension) {
  for (const char* name : {"cube", "plummer", "clusters"}) {
    sweep(kernel("(2 + tanh(3*d[0])) / sqrt(r)"), cloud_named(name, 2000, 1), {1e-5, 1e-9, 1e-12});
  }
}

TEST_P(Tolerance, GaussiansOfEveryWidth) {
  PAIRMAT_SKIP_IF_SANITIZED();
  const Dense points = cloud_named("cube", 8000, 2);
  sweep(kernel("gaussian", {{"lengthscale", 0.02}}), points, {1e-5});
  for (const double lengthscale : {0.2, 20.0}) {
    sweep(kernel("gaussian", {{"lengthscale", lengthscale}}), points, {1e-5, 1e-11});
  }
  sweep(kernel("gaussian", {{"lengthscale", std::vector{0.05, 0.9}}}), points, {1e-7});
}

TEST_P(Tolerance, BlocksAndDerivatives) {
  PAIRMAT_SKIP_IF_SANITIZED();
  const Dense sphere = cloud_named("sphere", 5000);
  sweep(kernel("stokeslet"), sphere, {1e-2});
  Options forces = kernel("laplace");
  forces.target_derivative = PAIRMAT_GRADIENT;
  sweep(forces, cloud_named("plummer", 5000), {1e-5});
  Options double_layer = kernel("laplace");
  double_layer.source_derivative = PAIRMAT_NORMAL_DERIVATIVE;
  double_layer.sources.attributes = {{"normal", (1e-6 * sphere).array()}};
  sweep(double_layer, sphere, {1e-5});
}

// In such units the 2-norm hardly sees one of the two.
TEST_P(Tolerance, APotentialAndItsGradientBothKeepTheirDigits) {
  PAIRMAT_SKIP_IF_SANITIZED();
  for (const double unit : {1e-9, 1e9}) {
    Options options = with_tolerance("laplace", unit * cloud_named("cube", 4000, 2), 1e-6);
    options.target_derivative = PAIRMAT_VALUE_AND_GRADIENT;
    const Operator op = make(options);
    EXPECT_TRUE(has_far_field(op));
    const Dense x = Dense::random(4000, 1, false);
    const Dense found = times(op, x);
    const Dense expected = times(make(exactly(options)), x);
    for (Index c = 0; c < 3; ++c) {
      const auto part = [&](const Dense& y) {
        return Dense(4000, 1, [&](Index i, Index) { return y(3 * i + c); });
      };
      EXPECT_TRUE(within(1e-6, part(found), part(expected))) << "component " << c;
    }
  }
}

// Rounding to single precision would merge them, and no sampled row need show it.
TEST_P(Tolerance, NearDuplicatesKeepTheirDistanceInSinglePrecision) {
  Dense points = cloud_named("cube", 3000, 2);
  for (const Index i : {100, 1500}) {
    points(i + 1, 0) = points(i, 0) + 1e-13;
    points(i + 1, 1) = points(i, 1);
  }
  points(0, 0) = points(0, 1) = 0;
  points(7, 0) = 0.5 - 1e-13;  // These two lie in different boxes.
  points(8, 0) = 0.5 + 1e-13;
  points(8, 1) = points(7, 1);
  Options options = with_tolerance("laplace2d", points, 1e-3);
  options.applies = 1;
  const Operator op = make(options);
  EXPECT_EQ(field(op.describe(), "/tree/inner_precision"), "single");
  EXPECT_TRUE(keeps_promise(op, make(exactly(options))));
}

}  // namespace
}  // namespace pairmat::test
