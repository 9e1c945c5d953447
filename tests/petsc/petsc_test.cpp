// The matrix type against PETSc's own dense matrices, on any number of ranks.
#include "pairmat/petsc.h"

#include <gmock/gmock.h>
#include <petscksp.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

namespace {

using testing::HasSubstr;

// A failed call leaves the other ranks waiting, so it ends the job.
#define OK(call) PetscCallAbort(PETSC_COMM_WORLD, call)

#if PetscDefined(USE_COMPLEX)
const PetscScalar kFactor(0.5, -2);
#else
const PetscScalar kFactor = -2;
#endif

double coordinate(PetscInt point, PetscInt axis) {
  return std::fmod(0.5 + (point + 1) * std::sqrt(2.0 + axis * (axis + 1) / 2.0 + 0.01), 1);
}

double distance(PetscInt i, PetscInt j) {
  return std::hypot(coordinate(i, 0) - coordinate(j, 0), coordinate(i, 1) - coordinate(j, 1),
                    coordinate(i, 2) - coordinate(j, 2));
}

// This rank's points. Shares are uneven, and with three ranks the middle one has none.
struct Share {
  explicit Share(PetscInt total, PetscInt offset = 0, PetscInt axes = 3) : dimension(axes) {
    const PetscInt cuts[3][4] = {
        {0, total}, {0, total / 3, total}, {0, total / 4, total / 4, total}};
    const PetscInt* mine = &cuts[PetscGlobalSize - 1][PetscGlobalRank];
    count = mine[1] - mine[0];
    for (PetscInt i = offset + mine[0]; i < offset + mine[1]; ++i) {
      for (int axis = 0; axis < dimension; ++axis) points.push_back(coordinate(i, axis));
      charges.push_back(1 + coordinate(i, 2));
    }
  }

  PetscInt count;
  PetscInt dimension;
  std::vector<PetscReal> points;
  std::vector<PetscReal> charges;
};

class Petsc : public testing::Test {
 protected:
  void TearDown() override {
    for (PetscObject object : owned_) OK(PetscObjectDestroy(&object));
  }

  template <class Handle>
  Handle own(Handle handle) {
    owned_.push_back(reinterpret_cast<PetscObject>(handle));
    return handle;
  }

  // Options that reach only the objects given the same prefix.
  static std::string with_options(const std::string& options) {
    static int count = 0;
    const std::string prefix = "p" + std::to_string(++count) + "_";
    OK(PetscOptionsPrefixPush(nullptr, prefix.c_str()));
    OK(PetscOptionsInsertString(nullptr, options.c_str()));
    OK(PetscOptionsPrefixPop(nullptr));
    return prefix;
  }

  Mat create(const char* kernel, const Share& sources, const std::string& options = "") {
    Mat A = nullptr;
    OK(MatCreate(PETSC_COMM_WORLD, &A));
    OK(MatSetOptionsPrefix(A, with_options("-mat_type pairmat " + options).c_str()));
    OK(MatSetFromOptions(A));
    OK(MatPairmatSetKernel(A, kernel));
    OK(MatPairmatSetPoints(A, sources.count, sources.dimension, sources.points.data()));
    return own(A);
  }

  Mat dense_like(Mat A, const std::function<PetscScalar(PetscInt, PetscInt)>& entry) {
    PetscLayout rows = nullptr;
    PetscLayout columns = nullptr;
    Mat dense = nullptr;
    OK(MatSetUp(A));
    OK(MatGetLayouts(A, &rows, &columns));
    OK(MatCreateDense(PETSC_COMM_WORLD, rows->n, columns->n, rows->N, columns->N, nullptr, &dense));
    for (PetscInt i = rows->rstart; i < rows->rend; ++i) {
      for (PetscInt j = 0; j < columns->N; ++j)
        OK(MatSetValue(dense, i, j, entry(i, j), INSERT_VALUES));
    }
    OK(MatAssemblyBegin(dense, MAT_FINAL_ASSEMBLY));
    OK(MatAssemblyEnd(dense, MAT_FINAL_ASSEMBLY));
    return own(dense);
  }

  std::pair<Mat, Mat> covariance(PetscInt count, const std::string& options = "") {
    Mat A = create("gaussian", Share(count),
                   "-mat_pairmat_parameters lengthscale=0.5 -mat_pairmat_shift 1 " + options);
    return {A, dense_like(A, [](PetscInt i, PetscInt j) {
              return std::exp(-2 * std::pow(distance(i, j), 2)) + (i == j ? 1 : 0);
            })};
  }

  // Not symmetric, and complex where PETSc is. The targets, if any, are points 100 onwards.
  std::pair<Mat, Mat> skewed(PetscInt targets) {
    const Share sources(31);
    const Share others(targets, 100);
    const Share& rows = targets > 0 ? others : sources;
    Mat A = create("k * exp(-r) * (q.charge + 2*p.charge)", sources);
    OK(MatPairmatSetParameter(A, "k", 1, &kFactor));
    OK(MatPairmatSetAttribute(A, "charge", sources.count, 1, sources.charges.data()));
    OK(MatPairmatSetWeights(A, sources.count, sources.charges.data()));
    if (targets > 0) {
      OK(MatPairmatSetTargets(A, rows.count, 3, rows.points.data()));
      OK(MatPairmatSetTargetAttribute(A, "charge", rows.count, 1, rows.charges.data()));
    }
    return {A, dense_like(A, [=](PetscInt row, PetscInt j) {
              const PetscInt i = targets > 0 ? 100 + row : row;
              const double charge = 1 + coordinate(j, 2);
              return kFactor * std::exp(-distance(i, j)) * (charge + 2 + 2 * coordinate(i, 2)) *
                     charge;
            })};
  }

  Vec random_vector(Mat A, bool of_rows) {
    Vec v = nullptr;
    OK(MatCreateVecs(A, of_rows ? nullptr : &v, of_rows ? &v : nullptr));
    OK(VecSetRandom(v, nullptr));
    return own(v);
  }

  // These two overwrite `found`.
  static void expect_near(Vec found, Vec expected, double bound = 1e-13) {
    PetscReal error = 0;
    PetscReal size = 0;
    OK(VecAXPY(found, -1, expected));
    OK(VecNorm(found, NORM_2, &error));
    OK(VecNorm(expected, NORM_2, &size));
    EXPECT_LE(error, bound * size);
  }
  static void expect_near(Mat found, Mat expected) {
    PetscReal error = 0;
    PetscReal size = 0;
    OK(MatAXPY(found, -1, expected, SAME_NONZERO_PATTERN));
    OK(MatNorm(found, NORM_FROBENIUS, &error));
    OK(MatNorm(expected, NORM_FROBENIUS, &size));
    EXPECT_LE(error, 1e-13 * size);
  }

  void expect_same_products(Mat A, Mat dense) {
    const std::pair<decltype(&MatMult), decltype(&MatMultAdd)> products[] = {
        {MatMult, MatMultAdd},
        {MatMultTranspose, MatMultTransposeAdd},
        {MatMultHermitianTranspose, MatMultHermitianTransposeAdd}};
    for (const auto& [multiply, multiply_add] : products) {
      const bool forward = multiply == MatMult;
      Vec x = random_vector(A, !forward);
      Vec found = random_vector(A, forward);
      Vec expected = random_vector(A, forward);
      Vec added = random_vector(A, forward);
      OK(VecSet(found, NAN));
      OK(multiply(dense, x, expected));
      OK(multiply(A, x, found));
      expect_near(found, expected);
      OK(VecAXPY(expected, 1, added));
      OK(multiply_add(A, x, added, found));
      expect_near(found, expected);
      OK(multiply_add(A, x, added, added));
      expect_near(added, expected);
    }
    for (const auto multiply : {MatMatMult, MatTransposeMatMult}) {
      PetscInt rows = 0;
      OK(VecGetLocalSize(random_vector(A, multiply != MatMatMult), &rows));
      Mat B = nullptr;
      Mat found = nullptr;
      OK(MatCreateDense(PETSC_COMM_WORLD, rows, PETSC_DECIDE, PETSC_DECIDE, 4, nullptr, &B));
      own(B);
      for (const MatReuse reuse : {MAT_INITIAL_MATRIX, MAT_REUSE_MATRIX}) {
        Mat expected = nullptr;
        OK(MatSetRandom(B, nullptr));
        OK(multiply(A, B, reuse, PETSC_DEFAULT, &found));
        OK(multiply(dense, B, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &expected));
        expect_near(found, own(expected));
      }
      own(found);
    }
  }

  KSP solver(Mat A, const std::string& options) {
    KSP ksp = nullptr;
    OK(KSPCreate(PETSC_COMM_WORLD, &ksp));
    OK(KSPSetOptionsPrefix(ksp, with_options(options).c_str()));
    OK(KSPSetOperators(ksp, A, A));
    OK(KSPSetFromOptions(ksp));
    return own(ksp);
  }

  // What MatView prints, which only the first rank gets.
  static std::string view_of(Mat A) {
    char* letters = nullptr;
    std::size_t size = 0;
    std::FILE* stream = open_memstream(&letters, &size);
    PetscViewer viewer = nullptr;
    OK(PetscViewerASCIIOpenWithFILE(PETSC_COMM_WORLD, stream, &viewer));
    OK(MatView(A, viewer));
    OK(PetscViewerDestroy(&viewer));
    std::fclose(stream);
    std::string text(letters, size);
    std::free(letters);
    return text;
  }

  // The message with which the call fails on this rank.
  static std::string failure_of(const std::function<PetscErrorCode()>& call) {
    std::string message;
    const auto keep = [](MPI_Comm, int, const char*, const char*, PetscErrorCode code,
                         PetscErrorType, const char* text, void* kept) {
      *static_cast<std::string*>(kept) += text;
      return code;
    };
    OK(PetscPushErrorHandler(keep, &message));
    EXPECT_NE(call(), 0);
    OK(PetscPopErrorHandler());
    return message;
  }

 private:
  std::vector<PetscObject> owned_;
};

TEST_F(Petsc, EveryProductOfSquareAndRectangularMatrices) {
  for (const auto& [A, dense] : {covariance(50), skewed(0), skewed(17), skewed(2)}) {
    expect_same_products(A, dense);
  }
}

TEST_F(Petsc, ABlockKernelKeepsEachPointOnOneRank) {
  Mat A = create("stokeslet", Share(20));
  expect_same_products(
      A, dense_like(A, [](PetscInt i, PetscInt j) {
        const auto d = [&](PetscInt k) {
          return coordinate(i / 3, k % 3) - coordinate(j / 3, k % 3);
        };
        const double r = distance(i / 3, j / 3);
        return r == 0 ? 0 : ((i % 3 == j % 3 ? 1 : 0) + d(i) * d(j) / (r * r)) / (8 * PETSC_PI * r);
      }));
}

TEST_F(Petsc, ShiftAndScaleReachEveryOperation) {
  const auto [A, dense] = skewed(0);
  for (int round = 0; round < 2; ++round) {
    Vec diagonals[2];
    Mat blocks[2];
    for (const int k : {0, 1}) {
      Mat matrix = k == 0 ? A : dense;
      OK(MatShift(matrix, 3.0 * kFactor));
      OK(MatScale(matrix, kFactor));
      OK(MatGetDiagonal(matrix, diagonals[k] = random_vector(A, true)));
      OK(MatGetDiagonalBlock(matrix, &blocks[k]));
    }
    expect_near(diagonals[0], diagonals[1]);
    expect_near(blocks[0], blocks[1]);
    expect_same_products(A, dense);
  }
}

TEST_F(Petsc, NewInputTakesEffect) {
  Mat A = covariance(30).first;
  const PetscScalar lengthscale = 1;
  OK(MatPairmatSetParameter(A, "lengthscale", 1, &lengthscale));
  expect_same_products(A, dense_like(A, [](PetscInt i, PetscInt j) {
                         return std::exp(-std::pow(distance(i, j), 2) / 2) + (i == j ? 1 : 0);
                       }));
}

TEST_F(Petsc, SolversAndPreconditioners) {
  for (const char* storage : {"", "-mat_pairmat_dense_rows 10"}) {
    const auto [A, dense] = covariance(80, storage);
    for (const std::string options :
         {"", "-ksp_type cg -pc_type jacobi", "-ksp_type bicg -pc_type none",
          "-pc_type bjacobi -pc_bjacobi_local_blocks 2 -sub_pc_type lu"}) {
      KSP ksp = solver(A, options + " -ksp_rtol 1e-12");
      Vec b = random_vector(A, true);
      Vec x = random_vector(A, false);
      Vec product = random_vector(A, true);
      for (int round = 0; round < 2; ++round) {
        OK(KSPSolve(ksp, b, x));
        OK(MatMult(dense, x, product));
        expect_near(product, b, 1e-10);
        OK(MatShift(A, 0.5));
        OK(MatShift(dense, 0.5));
      }
    }
  }
}

TEST_F(Petsc, ALargeDiagonalBlockIsNotStored) {
  Mat A = create("gaussian", Share(40'000), "-mat_pairmat_parameters lengthscale=0.5");
  OK(MatSetUp(A));
  Mat block = nullptr;
  MatType type = nullptr;
  PetscInt rows = 0;
  OK(MatGetDiagonalBlock(A, &block));
  OK(MatGetType(block, &type));
  OK(MatGetSize(block, &rows, nullptr));
  EXPECT_STREQ(type, rows > 0 ? MATPAIRMAT : MATSEQDENSE);
}

TEST_F(Petsc, TheViewGivesTheToleranceOfEveryBlock) {
  const auto [A, dense] = covariance(
      30, "-mat_pairmat_tolerance 1e-3 -mat_pairmat_method exact -mat_pairmat_applies 5");
  expect_same_products(A, dense);
  const std::string view = view_of(A);
  if (PetscGlobalRank != 0) return;
  EXPECT_THAT(view, testing::ContainsRegex("rows[^;]*method \"exact\"[^;]*tolerance 0.001"));
  if (PetscGlobalSize == 1) return;
  EXPECT_THAT(view, testing::ContainsRegex("; columns [0-9]+ to 29,[^\n]*tolerance 0.001"));
}

TEST_F(Petsc, TheMultipoleMethodKeepsTheTolerance) {
  const Share plane(3000, 0, 2);
  Mat A = create("laplace2d", plane, "-mat_pairmat_tolerance 1e-6 -mat_pairmat_method multipole");
  Mat exact = create("laplace2d", plane);
  OK(MatSetUp(A));
  OK(MatSetUp(exact));
  Vec x = random_vector(A, false);
  Vec found = random_vector(A, true);
  Vec expected = random_vector(A, true);
  OK(MatMult(A, x, found));
  OK(MatMult(exact, x, expected));
  expect_near(found, expected, 1e-6);
  const std::string view = view_of(A);
  if (PetscGlobalRank != 0) return;
  EXPECT_THAT(view, HasSubstr("method \"multipole\""));
}

TEST_F(Petsc, AnErrorOnOneRankEndsTheCallOnAllAndTheNextWorks) {
  const Share share(20);
  const bool last = PetscGlobalRank == PetscGlobalSize - 1;
  Mat A = create("1/r", share);
  const PetscReal point[] = {0, 0, 0};
  EXPECT_THAT(failure_of([&] { return MatPairmatSetPoints(A, 1, 3, last ? nullptr : point); }),
              HasSubstr("no values"));
  OK(MatPairmatSetKernel(A, last ? "exq(-r)" : "1/r"));
  EXPECT_THAT(failure_of([&] { return MatSetUp(A); }), HasSubstr("exq"));
  OK(MatPairmatSetKernel(A, "1/r"));
  expect_same_products(
      A, dense_like(A, [](PetscInt i, PetscInt j) { return i == j ? 0 : 1 / distance(i, j); }));

  Mat B = create("1/r", share, last ? "-mat_pairmat_device cuda:999" : "");
  EXPECT_THAT(failure_of([&] { return MatSetUp(B); }), HasSubstr("pairmat: "));
}

TEST_F(Petsc, AFailedProductOnOneRankFailsOnAll) {
  Mat A = covariance(20).first;
  Vec x = random_vector(A, false);
  Vec y = random_vector(A, true);
  PetscScalar shared[20] = {};
  if (PetscGlobalRank == 0) {
    OK(VecPlaceArray(x, shared));
    OK(VecPlaceArray(y, shared));
  }
  EXPECT_THAT(failure_of([&] { return MatMult(A, x, y); }), HasSubstr("overlap"));
  EXPECT_THAT(failure_of([&] { return MatMultTranspose(A, x, y); }), HasSubstr("overlap"));
}

TEST_F(Petsc, BadInputIsNamed) {
  Share share(20);
  const auto failure = [](Mat A) { return failure_of([&] { return MatSetUp(A); }); };
  EXPECT_THAT(failure(create("", share)), HasSubstr("-mat_pairmat_kernel"));
  EXPECT_THAT(failure(create("gaussian", share)), HasSubstr("lengthscale"));
  if (!PetscDefined(USE_COMPLEX)) {
    EXPECT_THAT(failure(create("exp(1i*r)", share)), HasSubstr("real numbers"));
  }
  EXPECT_THAT(failure(create("1/r", share, "-mat_pairmat_tolerance 2")), HasSubstr("below 1"));
  EXPECT_THAT(failure(create("1/r", share, "-mat_pairmat_method multipole")),
              HasSubstr("needs a tolerance"));
  EXPECT_THAT(failure(create("1/r", share, "-mat_pairmat_applies -1")), HasSubstr("applies is -1"));
  Mat misspelt = create("1/r", share);
  OK(MatSetOptionsPrefix(misspelt,
                         with_options("-mat_type pairmat -mat_pairmat_method fmm").c_str()));
  EXPECT_THAT(failure_of([&] { return MatSetFromOptions(misspelt); }),
              HasSubstr("auto|exact|multipole"));
  Mat A = create("1/r", share);
  OK(MatSetSizes(A, PETSC_DECIDE, PETSC_DECIDE, 19, 19));
  EXPECT_THAT(failure(A), HasSubstr("19 rows, but 20 points"));
  if (PetscGlobalRank == PetscGlobalSize - 1) share.points.back() = NAN;
  EXPECT_THAT(failure(create("1/r", share)), HasSubstr("row 19"));
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  PetscCall(PetscInitialize(&argc, &argv, nullptr, nullptr));
  PetscCall(MatPairmatInitializePackage());
  const int result = RUN_ALL_TESTS();
  PetscCall(PetscFinalize());
  return result;
}
