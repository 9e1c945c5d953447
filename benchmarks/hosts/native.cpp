// One product through each compiled host, beside the C call. On several ranks it times PETSc alone.
//
//   hosts_benchmark [POINTS [KERNEL]]
#include <algorithm>
#include <cstdio>
#include <functional>
#include <limits>

#include "pairmat/eigen.hpp"
#include "pairmat/petsc.h"

extern "C" void fortran_create(int count, const double* points, int length, const char* kernel);
extern "C" void fortran_apply(const double* x, double* y);

namespace {

struct Host {
  const char* name;
  std::function<void()> apply;
  double seconds = std::numeric_limits<double>::infinity();
};

// The hosts take turns, so that a change in the machine's speed reaches them alike.
void compare(std::vector<Host> hosts) {
  for (int round = 0; round < 5; ++round) {
    for (Host& host : hosts) {
      const double start = MPI_Wtime();
      host.apply();
      host.seconds = std::min(host.seconds, MPI_Wtime() - start);
    }
  }
  if (PetscGlobalRank != 0) return;
  for (const Host& host : hosts) {
    std::printf("%-8s %10.3f ms  %.3f\n", host.name, 1e3 * host.seconds,
                host.seconds / hosts[0].seconds);
  }
}

}  // namespace

int main(int argc, char** argv) {
  PetscCall(PetscInitialize(&argc, &argv, nullptr, nullptr));
  PetscCall(MatPairmatInitializePackage());
  const int count = argc > 1 ? std::stoi(argv[1]) : 100'000;
  const std::string kernel = argc > 2 ? argv[2] : "laplace";
  const Eigen::Matrix3Xd points = Eigen::Matrix3Xd::Random(3, count);

  const int first = count * PetscGlobalRank / PetscGlobalSize;
  const int last = count * (PetscGlobalRank + 1) / PetscGlobalSize;
  Mat A = nullptr;
  Vec from = nullptr;
  Vec to = nullptr;
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetType(A, MATPAIRMAT));
  PetscCall(MatPairmatSetKernel(A, kernel.c_str()));
  PetscCall(MatPairmatSetPoints(A, last - first, 3, points.col(first).data()));
  PetscCall(MatSetUp(A));
  PetscCall(MatCreateVecs(A, &from, &to));
  PetscCall(VecSetRandom(from, nullptr));
  const Host petsc{"PETSc", [&] { PetscCallAbort(PETSC_COMM_WORLD, MatMult(A, from, to)); }};

  if (PetscGlobalSize > 1) {
    compare({petsc});
  } else {
    pairmat::Options options;
    options.kernel = kernel;
    options.sources = pairmat::Array(points.data(), count, 3);
    const pairmat::Operator op(pairmat::Library::linked(), options);
    fortran_create(count, points.data(), static_cast<int>(kernel.size()), kernel.data());
    const Eigen::VectorXd x = Eigen::VectorXd::Random(count);
    Eigen::VectorXd y(count);
    compare({{"C", [&] { op.apply({x.data(), count}, {y.data(), count}); }},
             {"Eigen", [&] { y = pairmat::EigenMatrix<double>(op) * x; }},
             {"Fortran", [&] { fortran_apply(x.data(), y.data()); }},
             petsc});
  }
  PetscCall(VecDestroy(&from));
  PetscCall(VecDestroy(&to));
  PetscCall(MatDestroy(&A));
  return PetscFinalize();
}
