// Every way in which a solve can end, and what it then says.
#include <algorithm>
#include <cmath>

#include "tests/solve/solving.hpp"

namespace pairmat::test {
namespace {

PAIRMAT_SUITE(Outcomes, every_device());

// It failed by that name, and its residual is the true one of the x that it returned.
testing::AssertionResult ends_in(const char* outcome, const Solved& result, const Dense& matrix,
                                 const Dense& b) {
  const double residual = residual_of(matrix, result.x, b);
  if (field(result.report, "/outcome") == outcome &&
      field(result.report, "/converged") == "false" && !result.converged() &&
      std::abs(result.residual - residual) <= 1e-3 * residual && residual <= 1) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "the true residual is " << residual << ": " << result.report;
}

TEST_P(Outcomes, AnIndefiniteSystemIsSolvedButBreaksCg) {
  const Operator op = make(on_line("r", {0, 1}));
  const Dense b = Dense::column({1, 0});
  for (const auto when : {PAIRMAT_PRECONDITION_AUTO, PAIRMAT_PRECONDITION_ALWAYS}) {
    const Solved result = solved(op, b, {.preconditioning = when});
    EXPECT_TRUE(result.converged());
    EXPECT_TRUE(near(result.x, Dense::column({0, 1})));
  }
  const Solved by_name = solved(op, b, {.solver = PAIRMAT_CG});
  EXPECT_EQ(by_name.outcome, PAIRMAT_BREAKDOWN);
  EXPECT_EQ(by_name.residual, 1);
  EXPECT_NE(by_name.message.find("CG broke down"), std::string::npos);
}

TEST_P(Outcomes, NothingToDoTakesNoIterations) {
  const Operator op = make(on_line("r", {0, 1}));
  const Dense exact = Dense::column({0, 1});
  const Dense zero = Dense::column({0, 0});
  const std::pair<Solved, Dense> cases[] = {{solved(op, Dense::column({1, 0}), {}, &exact), exact},
                                            {solved(op, zero), zero},
                                            {solved(op, zero, {}, &exact), zero}};
  for (const auto& [result, expected] : cases) {
    EXPECT_TRUE(result.converged());
    EXPECT_EQ(result.iterations, 0);
    EXPECT_EQ(result.residual, 0);
    EXPECT_TRUE(result.x == expected);
  }
}

TEST_P(Outcomes, AnUnreachableToleranceIsNotClaimed) {
  const Dense points(200, 3,
                     [](Index i, Index k) { return k == 0 ? static_cast<double>(i) / 199 : 0; });
  Options options = gaussian(points, nullptr, 1).options;
  options.device = GetParam().device;
  options.precision = PAIRMAT_SINGLE;
  const Operator op(library(), options);
  const Dense b(200, 1, [](Index i, Index) { return i % 2 == 0 ? 1 : -1; });
  for (const auto solver : {PAIRMAT_ANY_SOLVER, PAIRMAT_GMRES}) {
    const Solved result = solved(op, b, {.rtol = 1e-10, .solver = solver});
    EXPECT_FALSE(result.converged());
    EXPECT_NEAR(result.residual, (b + Number(-1) * times(op, result.x)).norm() / b.norm(), 1e-12);
    EXPECT_GT(result.residual, 1e-10);
    EXPECT_LE(result.residual, 1);
  }
}

TEST_P(Outcomes, RoundingErrorsEndInStagnation) {
  const Problem problem = shifted(gaussian(cloud(100)), 1e-3);
  const Dense b = Dense::random(100, 1, false);
  Stored x(Dense(100, 1), PAIRMAT_FLOAT32);
  const Solution solution = make(problem.options).solve(b.array(), x.view(), {.rtol = 1e-10});
  EXPECT_TRUE(ends_in("stagnated", {solution, x.read()}, problem.matrix, b));
  EXPECT_LT(solution.residual, 1e-3);
  EXPECT_LT(solution.iterations, 300);
}

// Two equal rows with different right-hand sides leave at least their difference.
TEST_P(Outcomes, ASingularSystemIsSolvedOnlyIfItIsConsistent) {
  Dense points = cloud(80);
  for (Index k = 0; k < 3; ++k) points(1, k) = points(0, k);
  const Problem problem = gaussian(points, nullptr, 0.1);
  const Operator op = make(problem.options);
  Dense b(80, 1, 1);
  for (const auto when : {PAIRMAT_PRECONDITION_AUTO, PAIRMAT_PRECONDITION_ALWAYS}) {
    b(1) = 1;
    EXPECT_TRUE(solves(solved(op, b, {.preconditioning = when}), problem.matrix, b, 1e-8));
    b(1) = 2;
    const Solved result = solved(op, b, {.preconditioning = when});
    EXPECT_FALSE(result.converged());
    EXPECT_GE(result.residual, 0.99 * std::sqrt(0.5) / b.norm());
  }
}

TEST_P(Outcomes, TheLimitCountsEveryProductAndLeavesTheBestIterate) {
  const Problem problem = shifted(gaussian(cloud(100)), 1e-3);
  const Operator op = make(problem.options);
  const Dense b = Dense::random(100, 1, false);
  for (const auto solver : {PAIRMAT_CG, PAIRMAT_MINRES, PAIRMAT_GMRES}) {
    double before = 1;
    for (const Index limit : {2, 5, 20}) {
      const Solved result = solved(op, b,
                                   {.max_iterations = limit,
                                    .solver = solver,
                                    .preconditioning = PAIRMAT_PRECONDITION_NEVER});
      EXPECT_TRUE(ends_in("iteration_limit", result, problem.matrix, b));
      EXPECT_EQ(result.iterations, limit);
      EXPECT_LT(result.residual, std::exchange(before, result.residual));
    }
  }
}

TEST_P(Outcomes, AnEntryThatIsNotFiniteIsNamed) {
  const Operator op = make(on_line("1/(r - 1)", {0, 1, 5}));
  for (const auto when : {PAIRMAT_PRECONDITION_AUTO, PAIRMAT_PRECONDITION_ALWAYS}) {
    const Solved result = solved(op, Dense::column({1, 2, 3}), {.preconditioning = when});
    EXPECT_EQ(result.outcome, PAIRMAT_NOT_FINITE);
    EXPECT_TRUE(result.x == Dense(3, 1));
  }
}

TEST_P(Outcomes, TheMonitorSeesTheHistoryAndCanStop) {
  const Problem problem = shifted(gaussian(cloud(100)), 1e-3);
  const Operator op = make(problem.options);
  const Dense b = Dense::random(100, 1, false);
  std::vector<double> seen;
  const auto stop_at = [&](Index last) {
    seen.clear();
    return SolveOptions{.monitor = [&seen, last](Index iterations, double residual) {
      seen.push_back(residual);
      EXPECT_EQ(iterations, std::ssize(seen));
      return iterations != last;
    }};
  };
  const Solved whole = solved(op, b, stop_at(0));
  EXPECT_EQ(seen, whole.history);
  EXPECT_EQ(seen.back(), whole.residual);
  EXPECT_EQ(number(whole.report, "/history/2"), seen[2]);

  const Solved stopped = solved(op, b, stop_at(4));
  EXPECT_TRUE(ends_in("stopped", stopped, problem.matrix, b));
  EXPECT_EQ(seen.size(), 4U);
  EXPECT_EQ(stopped.iterations, 4 + 1);

  EXPECT_THROW(
      solved(op, b, {.monitor = [](Index, double) -> bool { throw std::domain_error(""); }}),
      std::domain_error);
  const SolveOptions reentering{.monitor = [&](Index, double) { return times(op, b).norm() > 0; }};
  EXPECT_TRUE(refused([&] { solved(op, b, reentering); }, PAIRMAT_INVALID_ARGUMENT, {"callback"}));
  EXPECT_TRUE(solved(op, b).x == whole.x);
}

TEST_P(Outcomes, AColumnThatStallsDoesNotStopTheOthers) {
  if (kSanitized) GTEST_SKIP() << "too slow under the sanitizers";
  constexpr Index kHalf = 300;
  const auto twice = [](const Dense& half) {
    return Dense(2 * kHalf, half.columns, [&](Index i, Index k) { return half(i % kHalf, k); });
  };
  const Operator op = make(covariance(twice(cloud(kHalf)), 0.2, 0));
  Dense b = twice(Dense::random(kHalf, 2, false));
  b(0, 1) += 1;  // Equal points now have unequal values.
  const Solved result =
      solved(op, b, {.max_iterations = 5000, .preconditioning = PAIRMAT_PRECONDITION_NEVER});
  EXPECT_FALSE(result.converged());
  EXPECT_GT(result.iterations, 400);
  EXPECT_LE(number(result.report, "/residuals/0"), number(result.report, "/rtol"));
}

TEST_P(Outcomes, MinresByNameTakesNoPreconditionerThatWouldHarmIt) {
  if (kSanitized) GTEST_SKIP() << "too slow under the sanitizers";
  const Dense b = Dense::random(400, 1, false);
  for (const double shift : {-0.5, 1e-6}) {
    const Solved result =
        solved(make(covariance(cloud(400), 0.3, shift)), b, {.solver = PAIRMAT_MINRES});
    EXPECT_TRUE(result.converged()) << result.report;
    EXPECT_EQ(field(result.report, "/preconditioner") == "null", shift < 0);
  }
}

TEST_P(Outcomes, BadInputIsRefusedByName) {
  const Dense points = cloud(4);
  const Dense others = cloud(3);
  const Operator op = make(gaussian(points).options);
  const Dense b(4, 1, 1);
  const auto refuses = [](const std::function<void()>& call,
                          const std::vector<std::string>& words) {
    return refused(call, PAIRMAT_INVALID_ARGUMENT, words);
  };
  EXPECT_TRUE(
      refuses([&] { solved(make(gaussian(points, &others).options), b); }, {"square", "3 x 4"}));
  EXPECT_TRUE(refuses([&] { solved(op, Dense(5, 1)); }, {"5 rows"}));
  EXPECT_TRUE(refuses([&] { solved(op, b, {.rtol = -1}); }, {"rtol"}));
  EXPECT_TRUE(refuses([&] { solved(op, b, {.max_iterations = -1}); }, {"max_iterations"}));
  const Dense spoiled = Dense::column({1, NAN, 1, 1});
  EXPECT_TRUE(refuses([&] { solved(op, spoiled); }, {"of b", "not finite"}));
  EXPECT_TRUE(refuses([&] { solved(op, b, {}, &spoiled); }, {"guess", "not finite"}));
  std::vector<double> x(4);
  EXPECT_TRUE(refuses([&] { (void)op.solve(x, x); }, {"overlap"}));
  EXPECT_TRUE(refuses([&] { (void)op.solve(Dense(4, 1, {0, 1}).array(), x); }, {"x is real"}));
  const Preconditioner smaller(make(gaussian(others).options));
  EXPECT_TRUE(refuses([&] { solved(op, b, {.preconditioner = &smaller}); }, {"3 rows", "4"}));
  EXPECT_TRUE(refuses([&] { inverse_times(smaller, b); }, {"4 rows", "op(M)"}));
  EXPECT_TRUE(refuses([&] { const Preconditioner m(op, {.neighbours = -2}); }, {"-2 neighbours"}));
  EXPECT_TRUE(refuses([&] { const Preconditioner m(make(gaussian(points, &others).options)); },
                      {"square"}));
}

}  // namespace
}  // namespace pairmat::test
