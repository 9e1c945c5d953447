// Matrices of this type beside PETSc's own dense ones, on any number of ranks.
#pragma once

#include <gmock/gmock.h>
#include <petscksp.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

#include "pairmat/petsc.h"

namespace pairmat::test {

using testing::HasSubstr;

// A failed call leaves the other ranks waiting, so it ends the job.
#define OK(call) PetscCallAbort(PETSC_COMM_WORLD, call)

#if PetscDefined(USE_COMPLEX)
const PetscScalar kFactor(0.5, -2);
#else
const PetscScalar kFactor = -2;
#endif

inline double coordinate(PetscInt point, PetscInt axis) {
  return std::fmod(0.5 + (point + 1) * std::sqrt(2.0 + axis * (axis + 1) / 2.0 + 0.01), 1);
}

inline double distance(PetscInt i, PetscInt j) {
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

}  // namespace pairmat::test
