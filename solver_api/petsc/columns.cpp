#include "columns.hpp"

#include <petscdevice.h>

#include "errors.hpp"

namespace pairmat::petsc {

Output Columns::view(PetscInt first_row, PetscInt row_count) const {
  // With CUDA, a complex PetscScalar is Thrust's type, which has the standard layout.
  constexpr pairmat_scalar type = scalar_type<
      std::conditional_t<PetscDefined(USE_COMPLEX), std::complex<PetscReal>, PetscReal>>();
  return Output(pairmat_array{data + first_row, row_count, count, 1, stride, type,
                              PetscMemTypeDevice(memory) ? PAIRMAT_DEVICE : PAIRMAT_HOST});
}

Borrowed::Borrowed(Vec vector, Use use) {
  check(VecGetLocalSize(vector, &columns.rows));
  columns.count = 1;
  columns.stride = columns.rows;
  if (use == Use::read) {
    const PetscScalar* data = nullptr;
    check(VecGetArrayReadAndMemType(vector, &data, &columns.memory));
    columns.data = const_cast<PetscScalar*>(data);
    restore_ = [=]() mutable { return VecRestoreArrayReadAndMemType(vector, &data); };
  } else {
    check(VecGetArrayAndMemType(vector, &columns.data, &columns.memory));
    restore_ = [this, vector] { return VecRestoreArrayAndMemType(vector, &columns.data); };
  }
}

Borrowed::Borrowed(Mat dense, Use use) {
  check(MatGetLocalSize(dense, &columns.rows, nullptr));
  check(MatGetSize(dense, nullptr, &columns.count));
  check(MatDenseGetLDA(dense, &columns.stride));
  const PetscScalar* data = nullptr;
#if PETSC_VERSION_GE(3, 19, 0)
  if (use == Use::read) {
    check(MatDenseGetArrayReadAndMemType(dense, &data, &columns.memory));
    restore_ = [=]() mutable { return MatDenseRestoreArrayReadAndMemType(dense, &data); };
  } else {
    check(MatDenseGetArrayAndMemType(dense, &columns.data, &columns.memory));
    restore_ = [this, dense] { return MatDenseRestoreArrayAndMemType(dense, &columns.data); };
  }
#else
  if (use == Use::read) {
    check(MatDenseGetArrayRead(dense, &data));
    restore_ = [=]() mutable { return MatDenseRestoreArrayRead(dense, &data); };
  } else {
    check(MatDenseGetArray(dense, &columns.data));
    restore_ = [this, dense] { return MatDenseRestoreArray(dense, &columns.data); };
  }
#endif
  if (use == Use::read) columns.data = const_cast<PetscScalar*>(data);
}

void* stream_for(const Columns& x, const Columns& y) {
  if (!PetscMemTypeDevice(x.memory) && !PetscMemTypeDevice(y.memory)) return nullptr;
#if PETSC_VERSION_GE(3, 20, 0)
  PetscDeviceContext context = nullptr;
  void* handle = nullptr;
  check(PetscDeviceContextGetCurrentContext(&context));
  check(PetscDeviceContextGetStreamHandle(context, &handle));
  return *static_cast<void**>(handle);
#else
  return nullptr;  // Earlier versions use the default stream, or one that waits for it.
#endif
}

}  // namespace pairmat::petsc
