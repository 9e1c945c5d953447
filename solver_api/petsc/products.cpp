// Products with vectors and with dense matrices.
#include "state.hpp"

namespace pairmat::petsc {
namespace {

constexpr const char* kOfferProduct = "MatProductSetFromOptions_anytype_C";

PetscScalar shift_under(const State& self, pairmat_operation operation) {
  return operation == PAIRMAT_ADJOINT ? PetscConj(self.shift) : self.shift;
}

template <class Vectors>
void multiply_unshifted(Mat A, pairmat_operation operation, Vectors x, double beta, Vectors y) {
  const PetscScalar scale =
      operation == PAIRMAT_ADJOINT ? PetscConj(state(A).scale) : state(A).scale;
  built(A).multiply(Borrowed(x, Use::read).columns, Borrowed(y, Use::write).columns,
                    {operation, number(scale), beta});
}

// result = op(A) * x, plus `added` if there is one.
template <pairmat_operation operation>
PetscErrorCode multiply_add(Mat A, Vec x, Vec added, Vec result) {
  return guarded([&] {
    if (added != nullptr) check(VecCopy(added, result));
    multiply_unshifted(A, operation, x, added != nullptr ? 1 : 0, result);
    if (state(A).shift != 0.0) check(VecAXPY(result, shift_under(state(A), operation), x));
  });
}

template <pairmat_operation operation>
PetscErrorCode multiply(Mat A, Vec x, Vec result) {
  return multiply_add<operation>(A, x, nullptr, result);
}

PetscErrorCode product_numeric(Mat C) {
  return guarded([&] {
    const Mat_Product& product = *C->product;
    const auto operation = product.type == MATPRODUCT_AB ? PAIRMAT_NO_TRANSPOSE : PAIRMAT_TRANSPOSE;
    multiply_unshifted(product.A, operation, product.B, 0, C);
    check(MatAssemblyBegin(C, MAT_FINAL_ASSEMBLY));
    check(MatAssemblyEnd(C, MAT_FINAL_ASSEMBLY));
    const PetscScalar shift = state(product.A).shift;
    if (shift != 0.0) check(MatAXPY(C, shift, product.B, SAME_NONZERO_PATTERN));
  });
}

PetscErrorCode product_symbolic(Mat C) {
  return guarded([&] {
    const Mat_Product& product = *C->product;
    PetscLayout rows = product.type == MATPRODUCT_AB ? product.A->rmap : product.A->cmap;
    check(MatSetSizes(C, rows->n, product.B->cmap->n, rows->N, product.B->cmap->N));
    PetscBool dense = PETSC_FALSE;
    check(PetscObjectBaseTypeCompareAny(object(C), &dense, MATSEQDENSE, MATMPIDENSE, ""));
    if (!dense) check(MatSetType(C, object(product.B)->type_name));
    check(MatSetUp(C));
    check(MatSetOption(C, MAT_NO_OFF_PROC_ENTRIES, PETSC_TRUE));
    C->ops->productnumeric = product_numeric;
  });
}

PetscErrorCode offer_product(Mat C) {
  return guarded([&] {
    const Mat_Product& product = *C->product;
    PetscBool dense = PETSC_FALSE;
    check(PetscObjectBaseTypeCompareAny(object(product.B), &dense, MATSEQDENSE, MATMPIDENSE, ""));
    if (dense && is_pairmat(product.A) &&
        (product.type == MATPRODUCT_AB || product.type == MATPRODUCT_AtB)) {
      C->ops->productsymbolic = product_symbolic;
    }
  });
}

}  // namespace

void add_products(Mat A) {
  A->ops->mult = multiply<PAIRMAT_NO_TRANSPOSE>;
  A->ops->multtranspose = multiply<PAIRMAT_TRANSPOSE>;
  A->ops->multhermitiantranspose = multiply<PAIRMAT_ADJOINT>;
  A->ops->multadd = multiply_add<PAIRMAT_NO_TRANSPOSE>;
  A->ops->multtransposeadd = multiply_add<PAIRMAT_TRANSPOSE>;
  A->ops->multhermitiantransposeadd = multiply_add<PAIRMAT_ADJOINT>;
  check(PetscObjectComposeFunction(object(A), kOfferProduct, offer_product));
}

PetscErrorCode remove_products(Mat A) {
  return PetscObjectComposeFunction(object(A), kOfferProduct, nullptr);
}

}  // namespace pairmat::petsc
