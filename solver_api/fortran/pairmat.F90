! pairmat for Fortran 2008. Indices count from 1. As with ALLOCATE, a failure stops the program with
! its message unless `stat` is present.

module pairmat_float64_calls
#define SCALAR real(c_double)
#define SCALAR_CODE pairmat_float64
#include "pairmat_typed.inc"
end module

module pairmat_float32_calls
#define SCALAR real(c_float)
#define SCALAR_CODE pairmat_float32
#include "pairmat_typed.inc"
end module

module pairmat_complex128_calls
#define SCALAR complex(c_double)
#define SCALAR_CODE pairmat_complex128
#include "pairmat_typed.inc"
end module

module pairmat_complex64_calls
#define SCALAR complex(c_float)
#define SCALAR_CODE pairmat_complex64
#include "pairmat_typed.inc"
end module

module pairmat
  use pairmat_arrays
  use pairmat_c
  use pairmat_operators
  use pairmat_solves
  use pairmat_float64_calls
  use pairmat_float32_calls
  use pairmat_complex128_calls
  use pairmat_complex64_calls
  implicit none
  private
  public :: pairmat_array, pairmat_named_arrays, pairmat_options, pairmat_operator, pairmat_message
  public :: pairmat_success, pairmat_invalid_argument, pairmat_kernel_error
  public :: pairmat_numerical_error, pairmat_out_of_memory, pairmat_system_error
  public :: pairmat_double, pairmat_single
  public :: pairmat_auto, pairmat_exact, pairmat_multipole, pairmat_skeleton
  public :: pairmat_no_transpose, pairmat_transpose, pairmat_adjoint
  public :: pairmat_normal_derivative, pairmat_gradient, pairmat_value_and_gradient
  public :: pairmat_apply, pairmat_diagonal, pairmat_entries, pairmat_solve
  public :: pairmat_preconditioner, pairmat_solve_options, pairmat_solution
  public :: pairmat_any_solver, pairmat_cg, pairmat_minres, pairmat_gmres
  public :: pairmat_precondition_auto, pairmat_precondition_never, pairmat_precondition_always
  public :: pairmat_unsolved, pairmat_converged, pairmat_iteration_limit, pairmat_stagnated
  public :: pairmat_breakdown, pairmat_not_finite, pairmat_stopped
end module
