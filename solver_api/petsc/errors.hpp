// Exceptions inside the adapter, PETSc's error codes at its edge, and the same outcome on all
// ranks.
#pragma once

#include <petscsys.h>

#include <exception>
#include <memory>
#include <new>
#include <string>
#include <type_traits>

#include "pairmat/pairmat.hpp"

namespace pairmat::petsc {

// An integer before PETSc 3.19, and PETSC_SUCCESS since.
inline constexpr PetscErrorCode kSuccess{};

class Failure : public std::runtime_error {
 public:
  Failure(PetscErrorCode code, const std::string& message)
      : std::runtime_error(message), code_(code) {}
  PetscErrorCode code() const { return code_; }

 private:
  PetscErrorCode code_;
};

inline void check(PetscErrorCode code) {
  if (code == kSuccess) return;
  const char* text = nullptr;
  static_cast<void>(PetscErrorMessage(code, &text, nullptr));
  throw Failure(code, text != nullptr ? text : "a call to PETSc failed");
}

inline void check_mpi(int code) {
  if (code != MPI_SUCCESS) throw Failure(PETSC_ERR_LIB, "MPI error " + std::to_string(code));
}

inline Failure bad_input(const std::string& message) { return {PETSC_ERR_ARG_WRONG, message}; }

template <class Work>
Failure outcome_of(const Work& work) {
  try {
    work();
    return {kSuccess, ""};
  } catch (const Failure& failure) {
    return failure;
  } catch (const Error& error) {
    if (error.status() == PAIRMAT_OUT_OF_MEMORY) return {PETSC_ERR_MEM, error.what()};
    const bool input = error.status() <= PAIRMAT_KERNEL_ERROR;
    return {input ? PETSC_ERR_ARG_WRONG : PETSC_ERR_LIB, error.what()};
  } catch (const std::bad_alloc&) {
    return {PETSC_ERR_MEM, "out of host memory"};
  } catch (const std::exception& error) {
    return {PETSC_ERR_LIB, error.what()};
  }
}

// The error is raised on PETSC_COMM_SELF, or PETSc's handler would end every rank but the first.
template <class Work>
PetscErrorCode guarded(const Work& work) {
  const Failure outcome = outcome_of(work);
  if (outcome.code() == kSuccess) return kSuccess;
  SETERRQ(PETSC_COMM_SELF, outcome.code(), "pairmat: %s", outcome.what());
}

// Collective: if any rank failed, all throw the first such rank's failure.
inline void agree(MPI_Comm comm, const Failure& mine) {
  int rank = 0;
  int size = 0;
  check_mpi(MPI_Comm_rank(comm, &rank));
  check_mpi(MPI_Comm_size(comm, &size));
  int first = mine.code() == kSuccess ? size : rank;
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm));
  if (first == size) return;
  std::string message = mine.what();
  int header[] = {static_cast<int>(mine.code()), static_cast<int>(message.size())};
  check_mpi(MPI_Bcast(header, 2, MPI_INT, first, comm));
  message.resize(header[1]);
  check_mpi(MPI_Bcast(message.data(), header[1], MPI_CHAR, first, comm));
  if (size > 1) message += " (on rank " + std::to_string(first) + ")";
  throw Failure(static_cast<PetscErrorCode>(header[0]), message);
}

// The owner of a Mat, Vec or other PETSc object.
struct Destroy {
  void operator()(void* handle) const {
    auto* object = static_cast<PetscObject>(handle);
    static_cast<void>(PetscObjectDestroy(&object));
  }
};
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy>;

inline PetscObject object(void* handle) { return static_cast<PetscObject>(handle); }

}  // namespace pairmat::petsc
