// Each method on each kind of system, against dense matrices.
#include <cmath>

#include "tests/solve/solving.hpp"

namespace pairmat::test {
namespace {

PAIRMAT_SUITE(Krylov, every_device());

constexpr pairmat_solver kSolvers[] = {PAIRMAT_CG, PAIRMAT_MINRES, PAIRMAT_GMRES};
constexpr pairmat_preconditioning kWithAndWithout[] = {PAIRMAT_PRECONDITION_ALWAYS,
                                                       PAIRMAT_PRECONDITION_NEVER};

TEST_P(Krylov, EachSolvesADefiniteSystem) {
  const Problem problem = shifted(gaussian(cloud(150)), 0.1);
  const Operator op = make(problem.options);
  for (const bool complex : {false, true}) {
    const Dense b = Dense::random(150, complex ? 1 : 2, complex);
    for (const pairmat_solver solver : kSolvers) {
      for (const pairmat_preconditioning when : kWithAndWithout) {
        const Solved result = solved(op, b, {.solver = solver, .preconditioning = when});
        EXPECT_TRUE(solves(result, problem.matrix, b, 1e-8));
        EXPECT_LT(result.iterations, when == PAIRMAT_PRECONDITION_ALWAYS ? 12 : 100);
      }
    }
  }
}

// The matrix of ones has one eigenvalue besides the shift.
TEST_P(Krylov, EachEndsAfterAsManyStepsAsThereAreEigenvalues) {
  const Problem problem = shifted(gaussian(Dense(40, 3, 0.5)), 3);
  const Dense b = Dense::random(40, 1, false);
  for (const pairmat_solver solver : kSolvers) {
    const Solved result = solved(make(problem.options), b, {.solver = solver});
    EXPECT_TRUE(solves(result, problem.matrix, b, 1e-8));
    EXPECT_EQ(result.iterations, 2 + 1);
  }
}

TEST_P(Krylov, TheMethodFollowsFromTheOperator) {
  Problem negative = gaussian(cloud(90));
  negative.scale(Dense(1, 1, -1), Dense(1, 1, 1));
  Problem weighted = gaussian(cloud(90));
  weighted.scale(Dense(1, 1, 1), Dense(90, 1, [](Index i, Index) { return 1 + i % 3; }));
  const std::pair<Problem, std::string> cases[] = {
      {shifted(gaussian(cloud(90)), 0.1), "cg"},
      {shifted(negative, -0.1), "cg"},
      {shifted(gaussian(cloud(90)), -0.5), "minres"},
      {shifted(weighted, 0.1), "gmres"},
      {shifted(gaussian(cloud(90)), {0, 0.1}), "gmres"}};
  const Dense b = Dense::random(90, 1, false);
  for (const auto& [problem, solver] : cases) {
    for (const pairmat_preconditioning when : kWithAndWithout) {
      const Solved result = solved(make(problem.options), b, {.preconditioning = when});
      EXPECT_TRUE(solves(result, problem.matrix, b, 1e-8));
      const bool needs_moduli = solver == "minres" && when == PAIRMAT_PRECONDITION_ALWAYS;
      EXPECT_EQ(field(result.report, "/solver"), needs_moduli ? "gmres" : solver);
    }
  }
}

TEST_P(Krylov, EveryPartOfAUnderEveryOperation) {
  for (Problem problem : {skewed_wave(cloud(70)), stokeslet(cloud(25))}) {
    problem.add_every_part(true, true);
    const Operator op = make(problem.options);
    const Dense b = Dense::random(problem.matrix.rows, 1, true);
    for (const pairmat_operation operation : kOperations) {
      const Solved result =
          solved(op, b, {.operation = operation, .preconditioning = PAIRMAT_PRECONDITION_ALWAYS});
      EXPECT_TRUE(solves(result, problem.matrix.under(operation), b, 1e-8));
    }
  }
}

TEST_P(Krylov, GmresRestarts) {
  const Problem problem = shifted(skewed_wave(cloud(100)), 20);
  const Operator op = make(problem.options);
  const Dense b = Dense::random(100, 1, true);
  const Solved whole = solved(op, b, {.preconditioning = PAIRMAT_PRECONDITION_NEVER});
  const Solved cycles =
      solved(op, b, {.restart = 3, .preconditioning = PAIRMAT_PRECONDITION_NEVER});
  EXPECT_TRUE(solves(whole, problem.matrix, b, 1e-8));
  EXPECT_TRUE(solves(cycles, problem.matrix, b, 1e-8));
  EXPECT_GT(cycles.iterations, whole.iterations);
  EXPECT_LT(number(cycles.report, "/vector_bytes"), number(whole.report, "/vector_bytes"));
}

// More columns, and more of GMRES's vectors, than one launch takes.
TEST_P(Krylov, ColumnsOfAnySizeShareEachProduct) {
  const Problem problem = shifted(gaussian(cloud(100), nullptr, 0.2), 0.003);
  const Operator op = make(problem.options);
  const Dense plain = Dense::random(100, 70, false);
  const auto unit = [](Index c) { return std::ldexp(1.0, static_cast<int>(c % 3 - 1) * 900); };
  const Dense tame(100, 70, [&](Index i, Index c) {
    return c == 5 ? 0 : c == 6 ? problem.matrix(i, 0) : plain(i, c);
  });
  const Dense b(100, 70, [&](Index i, Index c) { return tame(i, c) * unit(c); });
  for (const pairmat_solver solver : kSolvers) {
    const auto when =
        solver == PAIRMAT_GMRES ? PAIRMAT_PRECONDITION_NEVER : PAIRMAT_PRECONDITION_ALWAYS;
    Solved result = solved(op, b, {.solver = solver, .preconditioning = when});
    result.x = Dense(100, 70, [&](Index i, Index c) { return result.x(i, c) / unit(c); });
    EXPECT_TRUE(solves(result, problem.matrix, tame, 1e-8));
    EXPECT_LE(result.iterations, 101);
    EXPECT_EQ(result.iterations > 64, solver == PAIRMAT_GMRES);
  }
}

TEST_P(Krylov, AnyLayoutAndTypeOfVectors) {
  const Problem problem = shifted(gaussian(cloud(60)), 1);
  const Operator op = make(problem.options);
  const Dense b = Dense::random(60, 2, false);
  for (const Layout layout : kLayouts) {
    Stored given(b, PAIRMAT_FLOAT32, layout);
    Stored x(Dense(60, 2, NAN), PAIRMAT_COMPLEX64, layout);
    const Solution solution = op.solve(given.view(), x.view());
    EXPECT_TRUE(solves({solution, x.read()}, problem.matrix, b, 1e-4));
    EXPECT_TRUE(x.gaps_untouched());
  }
}

TEST_P(Krylov, AFirstGuessSavesIterations) {
  const Problem problem = shifted(gaussian(cloud(150)), 0.1);
  const Operator op = make(problem.options);
  const Dense b = Dense::random(150, 1, false);
  const SolveOptions plain{.preconditioning = PAIRMAT_PRECONDITION_NEVER};
  const Solved rough = solved(op, b, {.rtol = 1e-7});
  const Solved resumed = solved(op, b, plain, &rough.x);
  EXPECT_TRUE(solves(resumed, problem.matrix, b, 1e-8));
  EXPECT_LT(2 * resumed.iterations, solved(op, b, plain).iterations);
}

TEST_P(Krylov, AsTheManualShowsIt) {
  const Operator op = make(covariance(cloud(100), 0.3, 0.01));
  const std::vector<double> b(100, 1);
  std::vector<double> x(op.columns());
  const pairmat::Preconditioner m(op);
  const pairmat::Solution solution = op.solve(b, x, {.rtol = 1e-6, .preconditioner = &m});
  if (!solution.converged()) throw std::runtime_error(solution.message);
  EXPECT_TRUE(within(1e-6, times(op, Dense::column(x)), Dense::column(b)));
}

TEST_P(Krylov, TheSameInputGivesTheSameBits) {
  const Index count = kSanitized ? 200 : 1500;
  const Options options = covariance(cloud(count), 0.1, 0.01);
  const Dense b = Dense::random(count, 1, false);
  const SolveOptions how{.preconditioning = PAIRMAT_PRECONDITION_ALWAYS};
  const Solved first = solved(make(options), b, how);
  const Solved second = solved(make(options), b, how);
  EXPECT_TRUE(first.converged());
  EXPECT_EQ(first.history, second.history);
  EXPECT_TRUE(first.x == second.x);
}

}  // namespace
}  // namespace pairmat::test
