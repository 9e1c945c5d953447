// The preconditioner as an object of its own.
#include <cmath>

#include "tests/solve/solving.hpp"

namespace pairmat::test {
namespace {

PAIRMAT_SUITE(Inverse, every_device());

Dense identity(Index n) {
  return {n, n, [](Index i, Index j) { return i == j ? 1 : 0; }};
}

std::vector<Problem> small_systems() {
  Problem general = skewed_wave(cloud(45));
  general.add_every_part(true, true);
  Problem weighted = gaussian(cloud(70));
  weighted.scale(Dense(1, 1, 1), Dense(70, 1, [](Index i, Index) { return 1 + i % 3; }));
  Problem blocks = stokeslet(cloud(19));
  blocks.scale(Dense(1, 1, 1), Dense(57, 1, [](Index i, Index) { return 1 + i % 4; }));
  return {shifted(gaussian(cloud(70)), 0.01),
          shifted(gaussian(cloud(70)), -0.5),
          shifted(gaussian(cloud(40)), {0, 0.1}),
          shifted(weighted, 0.1),
          shifted(stokeslet(cloud(19)), 1),
          shifted(blocks, 2),
          general};
}

// With all earlier points as neighbours, or as landmarks, nothing is left out.
TEST_P(Inverse, IsExactOnceItHoldsEveryPoint) {
  for (const Problem& problem : small_systems()) {
    const Operator op = make(problem.options);
    for (const int landmarks : {-1, 7, 37, 100}) {
      if (kSanitized && landmarks != 37) continue;  // For time.
      const Preconditioner m(op, {.neighbours = 100, .landmarks = landmarks});
      for (const pairmat_operation operation : kOperations) {
        EXPECT_TRUE(within(1e-7, inverse_times(m, problem.matrix.under(operation), operation),
                           identity(problem.matrix.rows)))
            << m.describe();
      }
    }
  }
}

// The landmarks then leave next to nothing of their own rows.
TEST_P(Inverse, StaysAccurateWithoutAShift) {
  const Problem problem = gaussian(cloud(60), nullptr, 0.1);
  const Preconditioner m(make(problem.options), {.neighbours = 60, .landmarks = 40});
  EXPECT_TRUE(within(1e-9, inverse_times(m, problem.matrix), identity(60)));
}

TEST_P(Inverse, ItsTransposeIsItsTranspose) {
  for (const Problem& problem : small_systems()) {
    const Operator op = make(problem.options);
    const Preconditioner m(op, {.neighbours = 5, .landmarks = 4});
    const Dense one = identity(problem.matrix.rows);
    const Dense dense = inverse_times(m, one);
    EXPECT_TRUE(
        within(1e-10, inverse_times(m, one, PAIRMAT_ADJOINT), dense.under(PAIRMAT_ADJOINT)));
    EXPECT_EQ(bool(within(1e-10, dense, dense.under(PAIRMAT_TRANSPOSE))),
              op.shape().is_symmetric != 0);
  }
}

// In one dimension the exponential kernel is Markov: a point on each side screens all others.
TEST_P(Inverse, FindsTheNearestEarlierPoints) {
  std::vector<double> line(1000);
  for (Index i = 0; i < 1000; ++i) line[i] = static_cast<double>(i * 377 % 1000);
  const Operator op = make(on_line("exp(-r/100)", line));
  const Preconditioner m(op, {.neighbours = 10, .landmarks = -1});
  const Dense x = Dense::random(1000, 1, false);
  EXPECT_TRUE(within(1e-8, inverse_times(m, times(op, x)), x));
}

TEST_P(Inverse, CanBeDefiniteWhereAIsNot) {
  Problem problem = gaussian(cloud(60));
  problem.shift(Dense(60, 1, [](Index i, Index) { return i % 2 == 0 ? 5 : -20; }));
  const Operator op = make(problem.options);
  const Dense x = Dense::random(60, 8, false);
  for (const int landmarks : {-1, 10}) {
    const Preconditioner m(op, {.neighbours = 60, .landmarks = landmarks, .definite = true});
    const Solved result = solved(op, x, {.solver = PAIRMAT_MINRES, .preconditioner = &m});
    EXPECT_TRUE(solves(result, problem.matrix, x, 1e-8));
    // Without landmarks, M A has eigenvalues of 1 and -1 alone.
    EXPECT_LE(result.iterations, landmarks < 0 ? 2 + 1 : 30);
  }
  const Preconditioner signed_inverse(op);
  EXPECT_EQ(solved(op, x, {.solver = PAIRMAT_MINRES, .preconditioner = &signed_inverse}).outcome,
            PAIRMAT_BREAKDOWN);
}

TEST_P(Inverse, OutlivesItsOperatorAndScalesAndAdds) {
  const Problem problem = shifted(gaussian(cloud(50)), 0.1);
  const Preconditioner m(make(problem.options));
  const Dense x = Dense::random(50, 3, true);
  const Dense old = Dense::random(50, 3, true, 2);
  for (const Layout layout : kLayouts) {
    Stored given(x, PAIRMAT_COMPLEX64, layout);
    Stored y(old, PAIRMAT_COMPLEX128, layout);
    m.apply(given.view(), y.view(), {.alpha = {2, 1}, .beta = -3});
    EXPECT_TRUE(near(y.read(), Number(2, 1) * inverse_times(m, x) + Number(-3) * old));
    EXPECT_TRUE(y.gaps_untouched());
  }
  const Problem changed = shifted(gaussian(cloud(50), nullptr, 0.41), 0.1);
  const Dense b = Dense::random(50, 1, false);
  const Solved result = solved(make(changed.options), b, {.preconditioner = &m});
  EXPECT_TRUE(solves(result, changed.matrix, b, 1e-8));
  EXPECT_LT(result.iterations, 10);
}

// Each moves some of an even cloud's points. Without a preconditioner all take hundreds of steps.
TEST_P(Inverse, AwkwardCloudsTakeFewIterations) {
  const Index count = kSanitized ? 200 : 1200;
  const Dense even = cloud(count);
  const std::function<Number(Index, Index)> clouds[] = {
      [&](Index i, Index k) { return even(i / 3, k); },
      [&](Index i, Index k) { return even(i < count / 2 ? 0 : i, k); },
      [&](Index i, Index k) { return i == 0 ? -1e12 : even(i, k); },
      [&](Index i, Index k) { return k == 1 ? 0 : even(i, k); },
      [&](Index i, Index k) { return even(i, k) * (i % 2 == 0 ? 1 : 1e-9); }};
  const Dense b = Dense::random(count, 1, false);
  for (const auto& coordinate : clouds) {
    const Operator op = make(covariance(Dense(count, 3, coordinate), 0.07, 1e-3));
    const Preconditioner m(op, {.neighbours = 40, .landmarks = 32});
    const Solved result = solved(op, b, {.preconditioner = &m});
    EXPECT_TRUE(result.converged()) << result.report;
    EXPECT_LT(result.iterations, 60);
  }
}

// A plane among 20 axes, of which the lengthscales hide all others.
TEST_P(Inverse, FollowsTheLengthscalesInAnyDimension) {
  Options options = covariance(Dense::random(1000, 20, false), 1, 1e-2);
  std::vector<double> lengthscales(20, 1e4);
  lengthscales[7] = lengthscales[18] = 0.05;
  options.parameters["lengthscale"] = lengthscales;
  const Operator op = make(options);
  const Preconditioner m(op, {.neighbours = 30, .landmarks = -1});
  const Solved result = solved(op, Dense::random(1000, 1, false), {.preconditioner = &m});
  EXPECT_TRUE(result.converged());
  EXPECT_LT(result.iterations, 15);
}

TEST_P(Inverse, LandmarksCatchASmoothKernel) {
  if (kSanitized) GTEST_SKIP() << "too slow under the sanitizers";
  const Operator op = make(covariance(cloud(1000), 0.5, 1e-4));
  const Dense b = Dense::random(1000, 1, false);
  const auto iterations = [&](int landmarks) {
    const Preconditioner m(op, {.neighbours = 15, .landmarks = landmarks});
    return solved(op, b, {.rtol = 1e-6, .preconditioner = &m}).iterations;
  };
  EXPECT_LT(iterations(256), 8);
  EXPECT_GT(iterations(-1), 40);
}

// The entries are as good as random.
TEST_P(Inverse, LandmarksThatDoHarmAreLeftOut) {
  Options options = on_line("cos(r*r)", counting(300));
  options.shift = 100.0;
  const Preconditioner m(make(options), {.landmarks = 64});
  EXPECT_EQ(number(m.describe(), "/landmarks"), 0);
}

TEST_P(Inverse, AnySizeFromNoPointsUp) {
  for (const Index count : {0, 1, 2, 31, 32, 33, 65}) {
    Problem problem = gaussian(cloud(count));
    if (count > 0) problem.shift(Dense(1, 1, 1));
    const Operator op = make(problem.options);
    const Preconditioner m(op, {.neighbours = 3, .landmarks = count % 2 == 0 ? 1 : -1});
    const Dense b = Dense::random(count, 1, false);
    EXPECT_TRUE(solves(solved(op, b, {.preconditioner = &m}), problem.matrix, b, 1e-8));
  }
}

}  // namespace
}  // namespace pairmat::test
