// What a solve chooses by itself: whether to precondition, how much, and with which products.
#include <cmath>
#include <random>
#include <thread>

#include "tests/solve/solving.hpp"

namespace pairmat::test {
namespace {

PAIRMAT_SUITE(Strategy, every_device());

// By the CPU reference, whose error is relative to at least the size of b.
bool reference_agrees(const Operator& op, const Solved& result, const Dense& b, double rtol) {
  return op.validate({.x = result.x.array(), .y = b.array(), .max_points = 100, .bound = 2 * rtol})
      .passed;
}

TEST_P(Strategy, AnEasySystemPaysForNoPreconditioner) {
  const Dense b = Dense::random(2000, 1, false);
  for (const auto& [lengthscale, shift] : {std::pair(1e-3, 0.01), {0.05, 10}, {1e3, 1}}) {
    const Solved result = solved(make(covariance(cloud(2000), lengthscale, shift)), b);
    EXPECT_TRUE(result.converged());
    EXPECT_EQ(field(result.report, "/preconditioner"), "null");
  }
}

TEST_P(Strategy, AHardSystemClimbsToMoreLandmarks) {
  if (kSanitized) GTEST_SKIP() << "too slow under the sanitizers";
  const Operator op = make(covariance(cloud(1500), 0.3, 1e-6));
  const Dense b = Dense::random(1500, 1, false);
  const Solved result = solved(op, b, {.rtol = 1e-5});
  EXPECT_TRUE(result.converged()) << result.report;
  EXPECT_GE(number(result.report, "/preconditioner/landmarks"), 256);
  const SolveOptions plain{.rtol = 1e-5,
                           .max_iterations = result.iterations,
                           .preconditioning = PAIRMAT_PRECONDITION_NEVER};
  EXPECT_GT(solved(op, b, plain).residual, 0.1);
}

TEST_P(Strategy, ALowLimitBringsThePreconditionerForward) {
  const Problem problem = shifted(gaussian(cloud(200)), 1e-3);
  const Dense b = Dense::random(200, 1, false);
  EXPECT_TRUE(
      solves(solved(make(problem.options), b, {.max_iterations = 30}), problem.matrix, b, 1e-8));
}

// Targets that have nothing to do with the sources of the same index mislead the preconditioner.
TEST_P(Strategy, APreconditionerThatDoesHarmIsDropped) {
  const Dense sources = cloud(300);
  const Dense targets(300, 3, [&](Index i, Index k) { return sources(i ^ 1, k); });
  const Problem problem = gaussian(sources, &targets, 0.06);
  const Dense b = Dense::random(300, 1, false);
  EXPECT_TRUE(solves(solved(make(problem.options), b), problem.matrix, b, 1e-8));
}

// Hard, indefinite and singular systems under low limits take every change of course.
TEST_P(Strategy, WhateverItDoesItsVerdictIsTrue) {
  std::mt19937 random(7);
  const auto one_of = [&](std::initializer_list<double> values) {
    return std::data(values)[random() % values.size()];
  };
  for (int trial = 0; trial < (kSanitized ? 20 : 60); ++trial) {
    const auto count = static_cast<Index>(one_of({40, 80, 130}));
    Dense points = cloud(count);
    for (Index k = 0; k < 3 && trial % 2 == 0; ++k) points(1, k) = points(0, k);
    Problem problem = gaussian(points, nullptr, one_of({0.05, 0.15, 0.4, 5}));
    problem.shift(Dense(1, 1, one_of({0, 1e-4, -1e-2, -1})));
    const Dense b = Dense::random(count, 1, false, trial);
    const SolveOptions how{
        .rtol = 1e-6,
        .max_iterations = static_cast<Index>(one_of({20, 60, 300})),
        .solver = static_cast<pairmat_solver>(one_of({0, 0, 0, 1, 2, 3})),
        .restart = static_cast<int>(one_of({0, 10})),
        .preconditioning = static_cast<pairmat_preconditioning>(one_of({0, 0, 2}))};
    const Solved result = solved(make(problem.options), b, how);
    // Either product rounds by this much.
    const double noise = 1e-14 * problem.matrix.norm() * result.x.norm() / b.norm();
    EXPECT_NEAR(result.residual, residual_of(problem.matrix, result.x, b), noise) << trial;
    EXPECT_EQ(result.converged(), result.residual <= how.rtol) << trial;
    EXPECT_LE(result.residual, 1) << trial;
    EXPECT_LE(result.iterations, how.max_iterations) << trial;
  }
}

TEST_P(Strategy, WithAToleranceTheReportAddsTheExactResidual) {
  Problem problem = shifted(skewed_wave(cloud(60)), 20);
  problem.options.tolerance = 1e-4;
  const Operator op = make(problem.options);
  const Dense b = Dense::random(60, 1, true);
  for (const pairmat_operation operation : kOperations) {
    const Solved result = solved(op, b, {.operation = operation});
    EXPECT_EQ(number(result.report, "/rtol"), 1e-4);
    EXPECT_NEAR(number(result.report, "/sampled_exact_residual"),
                residual_of(problem.matrix.under(operation), result.x, b), 1e-12);
  }
}

// The sizes at which the cost model turns to each, with the fewest pairs.
TEST_P(Strategy, CheapProductsStillGiveTheTrueResidual) {
  if (kSanitized) GTEST_SKIP() << "too slow under the sanitizers";
  const std::pair<Index, const char*> cases[] = {{on_gpu() ? 250'000 : 24'000, "single"},
                                                 {on_gpu() ? 600'000 : 40'000, "multipole"}};
  for (const auto& [count, method] : cases) {
    Options options = on_line("exp(-r/100)", counting(count));
    options.shift = 0.5;
    const Operator op = make(options);
    const Dense b = Dense::random(count, 1, false);
    const Solved result =
        solved(op, b, {.rtol = 1e-10, .preconditioning = PAIRMAT_PRECONDITION_ALWAYS});
    EXPECT_TRUE(result.converged());
    EXPECT_EQ(field(result.report, "/stand_in/method"), method) << result.report;
    EXPECT_LE(result.iterations - number(result.report, "/stand_in/products"), 4) << result.report;
    EXPECT_TRUE(reference_agrees(op, result, b, 1e-10));
  }
}

TEST_P(Strategy, TheProgressCallbackCanCancel) {
  Operator op = make(covariance(cloud(100), 0.3, 1e-3));
  const Dense b = Dense::random(100, 1, false);
  const SolveOptions slow{.monitor = [](Index, double) {
    std::this_thread::sleep_for(std::chrono::milliseconds(60));
    return true;
  }};
  op.set_progress([](double fraction) { return fraction < 0; });
  EXPECT_TRUE(refused([&] { solved(op, b, slow); }, PAIRMAT_CANCELLED, {"cancelled"}));
  op.set_progress({});
  EXPECT_TRUE(solved(op, b).converged());
}

}  // namespace
}  // namespace pairmat::test
