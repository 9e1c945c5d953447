// Eigen's solvers and expressions on the operator, against dense matrices.
#include "pairmat/eigen.hpp"

#include <unsupported/Eigen/IterativeSolvers>

#include "tests/plugin/support.hpp"

namespace pairmat::test {
namespace {

PAIRMAT_SUITE(EigenAdapter, every_device());

constexpr int kBothHalves = Eigen::Lower | Eigen::Upper;

template <class Matrix>
Dense dense(const Matrix& matrix) {
  Dense copy(matrix.rows(), matrix.cols());
  for (Index k = 0; k < matrix.size(); ++k) {
    copy.values[k] = matrix(k / copy.columns, k % copy.columns);
  }
  return copy;
}

Problem shifted(Problem problem, Number shift) {
  problem.shift(Dense(1, 1, shift));
  return problem;
}

// Solves, checks the residual with the dense matrix, and returns the iterations.
template <class Solver>
Index solve(const Operator& op, const Dense& matrix, double tolerance) {
  using Matrix = typename Solver::MatrixType;
  const Matrix A(op);
  const typename Matrix::Vector b = Matrix::Vector::Random(A.rows());
  Solver solver(A);
  solver.setTolerance(tolerance);
  const typename Matrix::Vector x = solver.solve(b);
  EXPECT_EQ(solver.info(), Eigen::Success);
  // The solvers stop on a recurrence or a preconditioned residual, not on the true one.
  EXPECT_TRUE(within(10 * tolerance, matrix * dense(x), dense(b)));
  return solver.iterations();
}

TEST_P(EigenAdapter, SolvesRealSystems) {
  const Problem problem = shifted(gaussian(cloud(120)), 1);
  const Operator op = make(problem.options);
  solve<Eigen::ConjugateGradient<EigenMatrix<double>, kBothHalves>>(op, problem.matrix, 1e-11);
  solve<Eigen::BiCGSTAB<EigenMatrix<double>>>(op, problem.matrix, 1e-11);
  solve<Eigen::GMRES<EigenMatrix<double>>>(op, problem.matrix, 1e-11);
}

TEST_P(EigenAdapter, SolvesComplexSystems) {
  const Problem problem = shifted(skewed_wave(cloud(80)), {100, 30});
  const Operator op = make(problem.options);
  solve<Eigen::BiCGSTAB<EigenMatrix<Number>>>(op, problem.matrix, 1e-11);
  solve<Eigen::GMRES<EigenMatrix<Number>>>(op, problem.matrix, 1e-11);
}

TEST_P(EigenAdapter, SolvesInSinglePrecision) {
  Problem problem = shifted(gaussian(cloud(120)), 10);
  problem.options.device = GetParam().device;
  problem.options.precision = PAIRMAT_SINGLE;
  const Operator op(library(), problem.options);
  solve<Eigen::ConjugateGradient<EigenMatrix<float>, kBothHalves>>(op, problem.matrix, 1e-5);
  solve<Eigen::BiCGSTAB<EigenMatrix<std::complex<float>>>>(op, problem.matrix, 1e-5);
}

TEST_P(EigenAdapter, TheDiagonalPreconditionerUndoesBadScaling) {
  Problem problem = gaussian(cloud(100));
  problem.shift({100, 1, [](Index i, Index) { return 100 * std::pow(1.07, i); }});
  const Operator op = make(problem.options);
  using Plain =
      Eigen::ConjugateGradient<EigenMatrix<double>, kBothHalves, Eigen::IdentityPreconditioner>;
  using Jacobi = Eigen::ConjugateGradient<EigenMatrix<double>, kBothHalves>;
  EXPECT_LT(4 * solve<Jacobi>(op, problem.matrix, 1e-6), solve<Plain>(op, problem.matrix, 1e-6));
}

TEST_P(EigenAdapter, ThePreconditionerSavesMostIterations) {
  const Problem problem = shifted(gaussian(cloud(300)), 1e-3);
  const Operator op = make(problem.options);
  using Plain = Eigen::ConjugateGradient<EigenMatrix<double>, kBothHalves>;
  using Ours =
      Eigen::ConjugateGradient<EigenMatrix<double>, kBothHalves, EigenPreconditioner<double>>;
  EXPECT_LT(8 * solve<Ours>(op, problem.matrix, 1e-8), solve<Plain>(op, problem.matrix, 1e-8));
}

TEST_P(EigenAdapter, ThePreconditionerFollowsTheViewAndItsOptions) {
  const Problem problem = shifted(skewed_wave(cloud(20)), 1);
  const Operator op = make(problem.options);
  const EigenMatrix<Number> A(op);
  const Eigen::VectorXcd x = Eigen::VectorXcd::Random(20);
  EigenPreconditioner<Number> M;
  EXPECT_TRUE(refused([&] { M.solve(x); }, PAIRMAT_INVALID_ARGUMENT, {"not been computed"}));
  // With every point a neighbour it is the inverse, though perhaps in single precision.
  M.options = {.neighbours = 20, .landmarks = -1};
  for (const EigenMatrix<Number>& view : {A, A.transpose(), A.adjoint(), A.adjoint().transpose()}) {
    EXPECT_TRUE(within(1e-4, dense(M.compute(view).solve(view * x)), dense(x)));
  }
}

TEST_P(EigenAdapter, TransposesAndAdjointsCompose) {
  const Dense targets = cloud(20, 0.2);
  const Problem problem = skewed_wave(cloud(30), &targets);
  const Operator op = make(problem.options);
  EigenMatrix<Number> A(op);
  Dense expected = problem.matrix;
  for (const bool conjugate : {false, true, false, false, true, true, true, false}) {
    A = conjugate ? A.adjoint() : A.transpose();
    expected = expected.under(conjugate ? PAIRMAT_ADJOINT : PAIRMAT_TRANSPOSE);
    const Eigen::VectorXcd x = Eigen::VectorXcd::Random(A.cols());
    EXPECT_TRUE(near(dense(A * x), expected * dense(x)));
    EXPECT_TRUE(near(dense(A.diagonal()), {20, 1, [&](Index i, Index) { return expected(i, i); }}));
  }
}

TEST_P(EigenAdapter, TakesAnyDenseExpression) {
  const Problem problem = gaussian(cloud(30));
  const Operator op = make(problem.options);
  const EigenMatrix<double> A(op);
  const Eigen::MatrixXd M = Eigen::MatrixXd::Random(30, 30);
  const auto multiplies = [&](const auto& x) {
    return near(dense(A * x), problem.matrix * dense(x));
  };
  EXPECT_TRUE(multiplies(M));
  EXPECT_TRUE(multiplies(M.row(3).transpose()));
  EXPECT_TRUE(multiplies(M.topRows(4).transpose()));
  EXPECT_TRUE(multiplies(M.col(1) + M.col(2)));
  EXPECT_TRUE(multiplies(Eigen::VectorXcd::Random(30).eval()));
  EXPECT_EQ((A * M.leftCols(0)).rows(), 30);

  Eigen::VectorXd x = M.col(0);
  x.noalias() = 2 * (A * x);
  EXPECT_TRUE(near(dense(x), 2.0 * (problem.matrix * dense(M.col(0)))));
}

TEST_P(EigenAdapter, MismatchesAreErrors) {
  const Operator real = make(gaussian(cloud(30)).options);
  EXPECT_TRUE(refused([&] { EigenMatrix<double>{real} * Eigen::VectorXd::Zero(29); },
                      PAIRMAT_INVALID_ARGUMENT, {"29", "30"}));
  const Operator complex = make(skewed_wave(cloud(30)).options);
  EXPECT_TRUE(
      refused([&] { return EigenMatrix<double>(complex); }, PAIRMAT_INVALID_ARGUMENT, {"complex"}));
}

}  // namespace
}  // namespace pairmat::test
