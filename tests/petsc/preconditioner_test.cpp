// The preconditioner type. Each rank's points are spread over the whole cloud, which is the worst
// case for a preconditioner made of the ranks' own blocks.
#include "fixture.hpp"

namespace pairmat::test {
namespace {

class PetscPreconditioner : public Petsc {
 protected:
  // Checks the residual with the dense matrix.
  PetscInt iterations(KSP ksp, Mat dense, bool transposed = false) {
    Vec b = random_vector(dense, true);
    Vec x = random_vector(dense, false);
    Vec product = random_vector(dense, true);
    OK(KSPSetTolerances(ksp, 1e-9, 0, PETSC_DEFAULT, 5000));
    OK((transposed ? KSPSolveTranspose : KSPSolve)(ksp, b, x));
    OK((transposed ? MatMultTranspose : MatMult)(dense, x, product));
    expect_near(product, b, 1e-7);
    PetscInt count = 0;
    OK(KSPGetIterationNumber(ksp, &count));
    return count;
  }

  std::pair<Mat, Mat> ill_conditioned(const std::string& options = "") {
    const auto pair = covariance(300, options);
    for (Mat matrix : {pair.first, pair.second}) OK(MatShift(matrix, -0.999));
    return pair;
  }

  PC preconditioner(Mat A, const std::string& options = "") {
    PC pc = nullptr;
    OK(KSPGetPC(solver(A, "-pc_type pairmat " + options), &pc));
    return pc;
  }
};

constexpr const char* kCg = "-ksp_type cg -ksp_norm_type unpreconditioned ";

TEST_F(PetscPreconditioner, SavesMostIterationsOnAnyNumberOfRanks) {
  const auto [A, dense] = ill_conditioned();
  const PetscInt plain = iterations(solver(A, kCg + std::string("-pc_type none")), dense);
  KSP ksp = solver(A, kCg + std::string("-pc_type pairmat"));
  EXPECT_LT(8 * iterations(ksp, dense), plain);
  for (Mat matrix : {A, dense}) OK(MatScale(matrix, 1e3));
  EXPECT_LT(8 * iterations(ksp, dense), plain);
}

TEST_F(PetscPreconditioner, WithEveryNeighbourItIsTheInverse) {
  const auto [A, dense] = covariance(20);
  for (Mat matrix : {A, dense}) {
    OK(MatShift(matrix, 0.5));
    OK(MatScale(matrix, kFactor));
  }
  PC pc = preconditioner(A, "-pc_pairmat_neighbours 20 -pc_pairmat_landmarks 0");
  Vec x = random_vector(A, false);
  Vec b = random_vector(A, true);
  Vec found = random_vector(A, false);
  OK(MatMult(dense, x, b));
  OK(PCApply(pc, b, found));
  expect_near(found, x, 1e-6);  // Its entries may be kept in single precision.

  Mat B = nullptr;
  Mat X = nullptr;
  OK(MatDuplicate(dense, MAT_COPY_VALUES, &B));
  OK(MatDuplicate(dense, MAT_DO_NOT_COPY_VALUES, &X));
  OK(PCMatApply(pc, own(B), own(X)));
  OK(MatMult(X, x, found));
  expect_near(found, x, 1e-6);
}

TEST_F(PetscPreconditioner, ServesANonSymmetricMatrixAndItsTranspose) {
  const auto [A, dense] = skewed(0);
  for (const bool transposed : {false, true}) {
    const std::string gmres = "-ksp_gmres_restart 40 -pc_type ";
    EXPECT_LT(2 * iterations(solver(A, gmres + "pairmat"), dense, transposed),
              iterations(solver(A, gmres + "none"), dense, transposed));
  }
}

TEST_F(PetscPreconditioner, ServesEachRanksOwnBlockUnderBlockJacobi) {
  const auto [A, dense] = covariance(80, "-mat_pairmat_dense_rows -1");
  const std::string blocks = kCg + std::string("-pc_type bjacobi -sub_pc_type ");
  EXPECT_LT(iterations(solver(A, blocks + "pairmat"), dense),
            PetscGlobalSize == 1 ? 8 : 2 * iterations(solver(A, blocks + "none"), dense));
}

TEST_F(PetscPreconditioner, BadInputIsNamed) {
  const auto [A, dense] = covariance(20);
  EXPECT_THAT(failure_of([pc = preconditioner(dense)] { return PCSetUp(pc); }),
              HasSubstr("needs a matrix of type pairmat"));
  PC pc = preconditioner(A);
  OK(PCSetOptionsPrefix(pc, with_options("-pc_pairmat_neighbours 0").c_str()));
  EXPECT_THAT(failure_of([&] { return PCSetFromOptions(pc); }), HasSubstr("at least 1"));
}

}  // namespace
}  // namespace pairmat::test
