// PETSc's vectors and dense matrices as the library's arrays, on the host or on the device.
#pragma once

#include <petscmat.h>

#include <cstdint>
#include <functional>

#include "pairmat/array.hpp"

namespace pairmat::petsc {

// This rank's rows of a vector or of a dense matrix.
struct Columns {
  PetscScalar* data;
  PetscInt rows;
  PetscInt count;
  PetscInt stride;
  PetscMemType memory;

  Output view(PetscInt first_row, PetscInt row_count) const;
  Output view() const { return view(0, rows); }
};

// Holds a vector's or a dense matrix's array, where it lives, for as long as it is needed.
class Borrowed {
 public:
  enum class Use : std::uint8_t { read, write };

  Borrowed(Vec vector, Use use);
  Borrowed(Mat dense, Use use);
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;
  ~Borrowed() { static_cast<void>(restore_()); }

  Columns columns{};

 private:
  std::function<PetscErrorCode()> restore_;
};

// The CUDA stream on which PETSc works, if either is on the device.
void* stream_for(const Columns& x, const Columns& y);

}  // namespace pairmat::petsc
