// The oracle against values that are small enough to work out on paper.
#include "cpu_reference/reference.hpp"

#include <gtest/gtest.h>

#include <numbers>
#include <numeric>

#include "cpu_reference/comparison.hpp"

namespace pairmat::reference {
namespace {

using Values = std::vector<Scalar>;
constexpr Scalar kI{0, 1};
constexpr double kPi = std::numbers::pi;

// With no targets, they are the sources.
Operator between(const KernelRequest& request, const std::vector<double>& sources,
                 const std::vector<double>& targets = {}) {
  const auto points = [&](const std::vector<double>& positions) {
    return Points{std::ssize(positions) / request.dimension, positions, {}, {}};
  };
  return {PairFunction(resolve_kernel(request, nullptr)),
          points(targets.empty() ? sources : targets),
          points(sources),
          targets.empty(),
          {},
          {},
          {},
          {}};
}

KernelRequest kernel(const char* text, int dimension, const Parameters& parameters = {},
                     const char* at_zero = "") {
  return {text, at_zero, dimension, parameters, {}, {}};
}

KernelRequest inverse_distance() { return kernel("plummer", 1, {{"softening", {{0.0}}}}); }

// 1    1/2  1/4
// 1/2  1    1
Operator two_by_three() { return between(inverse_distance(), {1, 2, 4}, {0, 3}); }

Rows all_rows(const Operator& a, const Values& x, Operation operation = Operation::none) {
  std::vector<Index> points((operation == Operation::none ? a.targets : a.sources).count);
  std::iota(points.begin(), points.end(), 0);
  return product_rows(a, operation, {std::ssize(x), 1, x}, points);
}

Values times(const Operator& a, const Values& x, Operation operation = Operation::none) {
  return all_rows(a, x, operation).values;
}

testing::AssertionResult near(const Values& found, const Values& expected) {
  const auto close = [](Scalar a, Scalar b) { return std::abs(a - b) < 1e-14; };
  if (std::ranges::equal(found, expected, close)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << testing::PrintToString(found);
}

TEST(Reference, MultipliesByARealMatrixAndItsTranspose) {
  EXPECT_EQ(times(two_by_three(), {1, 2, 4}), (Values{3, 6.5}));
  for (const Operation operation : {Operation::transpose, Operation::adjoint}) {
    EXPECT_EQ(times(two_by_three(), {4, 2.0 * kI}, operation), (Values{{4, 1}, {2, 2}, {1, 2}}));
  }
}

TEST(Reference, GivesTheChosenRowsOfEachVector) {
  const Vectors x{3, 2, {1, 2, 4, 0, 0, 8}};
  EXPECT_EQ(product_rows(two_by_three(), Operation::none, x, std::vector<Index>{1, 0}).values,
            (Values{6.5, 8, 3, 2}));
}

// A quarter of a wave to the first source and half a wave to the second: (i, -1/2)/(4π).
TEST(Reference, ConjugatesOnlyInTheAdjoint) {
  const Operator a = between(kernel("helmholtz", 1, {{"k", {{kPi / 2}}}}), {1, 2}, {0});
  EXPECT_TRUE(near(times(a, {4 * kPi, 8 * kPi}), {{-1, 1}}));
  EXPECT_TRUE(near(times(a, {4 * kPi * kI}, Operation::transpose), {-1, {0, -0.5}}));
  EXPECT_TRUE(near(times(a, {4 * kPi * kI}, Operation::adjoint), {1, {0, -0.5}}));
}

// The block takes x to x × (0, 0, 1)/(4π).
TEST(Reference, TransposesBlocksAndScalesTheirComponents) {
  Operator a = between(kernel("biot_savart", 3), {0, 0, 0}, {0, 0, 1});
  a.left = {4 * kPi};
  EXPECT_TRUE(near(times(a, {1, 2, 3}), {2, -1, 0}));
  EXPECT_TRUE(near(times(a, {1, 2, 3}, Operation::transpose), {-2, 1, 0}));
  a.weights = {10, 100, 1000};
  a.shift = {1, 2, 3};
  a.correction = {{0, 1}, {0}, {0, 0, 7, 0, 0, 0, 0, 0, 0}, false};
  EXPECT_TRUE(near(times(a, {0.1, 0.02, 1}), {9.1, -0.96, 3}));
  EXPECT_TRUE(near(times(a, {0.01, 0.1, 0}, Operation::transpose), {-0.99, 1.2, 0.07}));
}

// K is (0, 1/2; 1/2, 0), so A is (10, 5; 4.5i, 20) before the correction.
TEST(Reference, ScalesTheKernelButNotTheShiftOrTheCorrection) {
  Operator a = between(inverse_distance(), {0, 2});
  a.left = {2, 3.0 * kI};
  a.weights = {3, 5};
  a.shift = {10, 20};
  EXPECT_EQ(times(a, {1, 2}), (Values{20, {40, 4.5}}));
  EXPECT_EQ(times(a, {1, 2}, Operation::adjoint), (Values{{10, -9}, 45}));
  a.correction = {{0, 2, 2}, {0, 1}, {100, 1000}, false};
  EXPECT_EQ(times(a, {1, 2}), (Values{2120, {40, 4.5}}));
  a.correction.replaces = true;
  EXPECT_EQ(times(a, {1, 2}), (Values{2110, {40, 4.5}}));
  EXPECT_EQ(times(a, {1, 2}, Operation::transpose), (Values{{110, 9}, 1040}));
}

TEST(Reference, LeavesOutDuplicatesUnderASingularKernel) {
  EXPECT_EQ(times(between(inverse_distance(), {0, 0, 2}), {2, 4, 8}), (Values{4, 4, 3}));
}

TEST(Reference, TellsTheDiagonalFromDuplicatesAndMergedPoints) {
  Operator a = between(kernel("1+r", 1, {}, "same_index ? 100 : 10"), {0, 0, 2});
  EXPECT_EQ(times(a, {1, 2, 4}), (Values{132, 222, 409}));
  a.sources.identities = a.targets.identities = {0, 1e-30, 2};
  EXPECT_EQ(times(a, {1, 2, 4}), (Values{114, 213, 409}));
}

TEST(Reference, CompensatesItsSums) {
  const Operator ones = between(inverse_distance(), {1, 1, 1}, {0});
  EXPECT_EQ(times(ones, {1e16, 1, -1e16}), Values{1});
  EXPECT_EQ(times(ones, {kI, 1e16 * kI, -1e16 * kI}), Values{kI});
}

TEST(Reference, MeasuresTermsWhoseSquaresOverflow) {
  const Operator ones = between(inverse_distance(), {1, 1}, {0});
  EXPECT_DOUBLE_EQ(all_rows(ones, {3e200, -4e200 * kI}).term_norms.at(0), 5e200);
}

TEST(Comparison, GivesTheRelativeErrorAndTheWorstRow) {
  for (const double s : {1.0, 1e-200, 1e200}) {
    const Comparison result =
        compare(Values{5 * s, 5.3 * s, {5 * s, 0.4 * s}, 5 * s}, {Values(4, 5 * s), {0, 0, 0, 0}});
    EXPECT_NEAR(result.error, 0.05, 1e-15);
    EXPECT_EQ(result.worst, 2);
    EXPECT_NEAR(result.worst_error, 0.08, 1e-15);
  }
}

TEST(Comparison, MeasuresACancelledSumAgainstItsTerms) {
  EXPECT_DOUBLE_EQ(compare(Values{1}, {{0}, {100}}).error, 0.01);
}

TEST(Comparison, AcceptsOnlyZeroForZero) {
  EXPECT_EQ(compare({}, {}).error, 0);
  EXPECT_EQ(compare(Values{0}, {{0}, {0}}).error, 0);
  EXPECT_EQ(compare(Values{1e-300}, {{0}, {0}}).error, INFINITY);
}

TEST(Comparison, FailsWhereEitherSideIsNotFinite) {
  for (const Scalar bad : Values{NAN, INFINITY, {0, NAN}}) {
    for (const auto& [found, expected] :
         {std::pair<Scalar, Scalar>{bad, 1}, {1, bad}, {bad, bad}}) {
      const Comparison result = compare(Values{1, found, 9}, {{1, expected, 1}, {1, 1, 1}});
      EXPECT_EQ(result.error, INFINITY);
      EXPECT_EQ(result.worst, 1);
    }
  }
}

}  // namespace
}  // namespace pairmat::reference
