! pairmat.h in Fortran, with c_ in place of pairmat_ for types and functions.
module pairmat_c
  use, intrinsic :: iso_c_binding
  implicit none

  enum, bind(c)
    enumerator :: pairmat_success = 0, pairmat_invalid_argument, pairmat_kernel_error
    enumerator :: pairmat_numerical_error, pairmat_out_of_memory, pairmat_system_error
    enumerator :: pairmat_float64 = 0, pairmat_float32, pairmat_complex128, pairmat_complex64
    enumerator :: pairmat_double = 0, pairmat_single
    enumerator :: pairmat_auto = 0, pairmat_exact, pairmat_multipole, pairmat_skeleton
    enumerator :: pairmat_no_transpose = 0, pairmat_transpose, pairmat_adjoint
    enumerator :: pairmat_value = 0, pairmat_normal_derivative, pairmat_gradient
    enumerator :: pairmat_value_and_gradient
    enumerator :: pairmat_any_solver = 0, pairmat_cg, pairmat_minres, pairmat_gmres
    enumerator :: pairmat_precondition_auto = 0, pairmat_precondition_never
    enumerator :: pairmat_precondition_always
    enumerator :: pairmat_unsolved = 0, pairmat_converged, pairmat_iteration_limit
    enumerator :: pairmat_stagnated, pairmat_breakdown, pairmat_not_finite, pairmat_stopped
  end enum

  type, bind(c) :: c_array
    type(c_ptr) :: data = c_null_ptr
    integer(c_int64_t) :: rows = 0, columns = 0, row_stride = 0, column_stride = 0
    integer(c_int32_t) :: type = pairmat_float64, memory = 0
  end type

  type, bind(c) :: c_named_array
    type(c_ptr) :: name = c_null_ptr
    type(c_array) :: value
  end type

  type, bind(c) :: c_named_arrays
    type(c_ptr) :: items = c_null_ptr
    integer(c_int64_t) :: count = 0
  end type

  type, bind(c) :: c_points
    type(c_array) :: coordinates
    type(c_named_arrays) :: attributes
  end type

  type, bind(c) :: c_correction
    type(c_ptr) :: row_offsets = c_null_ptr, columns = c_null_ptr
    type(c_array) :: values
    integer(c_int64_t) :: replaces = 0
  end type

  type, bind(c) :: c_options
    integer(c_size_t) :: struct_size = 0
    type(c_ptr) :: kernel = c_null_ptr, at_zero = c_null_ptr, device = c_null_ptr
    type(c_named_arrays) :: parameters
    type(c_points) :: sources, targets
    type(c_array) :: weights, left, shift
    type(c_correction) :: correction
    integer(c_int32_t) :: precision = 0, target_derivative = 0, source_derivative = 0, line_info = 0
    real(c_double) :: tolerance = 0
    integer(c_int64_t) :: applies = 0
    integer(c_int32_t) :: method = 0, check_products = 0
    type(c_funptr) :: progress = c_null_funptr
    type(c_ptr) :: progress_context = c_null_ptr
  end type

  type, bind(c) :: c_product
    integer(c_size_t) :: struct_size = 0
    type(c_array) :: x, y
    type(c_ptr) :: alpha = c_null_ptr, beta = c_null_ptr, stream = c_null_ptr
    integer(c_int64_t) :: operation = pairmat_no_transpose
  end type

  type, bind(c) :: c_shape
    integer(c_size_t) :: struct_size = 0
    integer(c_int64_t) :: rows = 0, columns = 0, targets = 0, sources = 0
    integer(c_int32_t) :: block_rows = 0, block_columns = 0, dimension = 0, is_complex = 0
    integer(c_int32_t) :: is_symmetric = 0, precision = 0, device_index = -1, reserved = 0
  end type

  type, bind(c) :: c_validation
    integer(c_size_t) :: struct_size = 0
    type(c_array) :: x, y
    integer(c_int64_t) :: operation = pairmat_no_transpose, max_points = 0, seed = 0
    real(c_double) :: bound = 0, error = 0, rounding_error = 0
    integer(c_int64_t) :: rows_checked = 0, worst_row = 0
    real(c_double) :: worst_row_error = 0
  end type

  type, bind(c) :: c_preconditioner_options
    integer(c_size_t) :: struct_size = 0
    integer(c_int32_t) :: neighbours = 0, landmarks = 0, definite = 0, reserved = 0
  end type

  type, bind(c) :: c_system
    integer(c_size_t) :: struct_size = 0
    type(c_array) :: b, x
    integer(c_int64_t) :: operation = pairmat_no_transpose
    real(c_double) :: rtol = 0
    integer(c_int64_t) :: max_iterations = 0
    integer(c_int32_t) :: solver = 0, restart = 0, has_guess = 0, plain_products = 0
    integer(c_int64_t) :: preconditioning = 0
    type(c_ptr) :: preconditioner = c_null_ptr
    type(c_funptr) :: monitor = c_null_funptr
    type(c_ptr) :: monitor_context = c_null_ptr
  end type

  type, bind(c) :: c_solution
    integer(c_size_t) :: struct_size = 0
    integer(c_int64_t) :: outcome = pairmat_unsolved, iterations = 0
    real(c_double) :: residual = 0, seconds = 0
    type(c_ptr) :: history = c_null_ptr, report = c_null_ptr
  end type

  interface
    integer(c_int) function c_create(options, op) bind(c, name="pairmat_create")
      import
      type(c_options), intent(in) :: options
      type(c_ptr), intent(out) :: op
    end function

    subroutine c_destroy(op) bind(c, name="pairmat_destroy")
      import
      type(c_ptr), value :: op
    end subroutine

    integer(c_int) function c_apply(op, product) bind(c, name="pairmat_apply")
      import
      type(c_ptr), value :: op
      type(c_product), intent(in) :: product
    end function

    integer(c_int) function c_diagonal(op, diagonal) bind(c, name="pairmat_diagonal")
      import
      type(c_ptr), value :: op
      type(c_array), intent(in) :: diagonal
    end function

    integer(c_int) function c_entries(op, rows, columns, block) bind(c, name="pairmat_entries")
      import
      type(c_ptr), value :: op
      integer(c_int64_t), intent(in) :: rows(*), columns(*)
      type(c_array), intent(in) :: block
    end function

    integer(c_int) function c_set_parameters(op, parameters) &
      bind(c, name="pairmat_set_parameters")
      import
      type(c_ptr), value :: op
      type(c_named_arrays), intent(in) :: parameters
    end function

    integer(c_int) function c_move_points(op, sources, targets) &
      bind(c, name="pairmat_move_points")
      import
      type(c_ptr), value :: op
      type(c_points), intent(in) :: sources, targets
    end function

    integer(c_int) function c_validate(op, validation) bind(c, name="pairmat_validate")
      import
      type(c_ptr), value :: op
      type(c_validation), intent(inout) :: validation
    end function

    integer(c_int) function c_get_shape(op, shape) bind(c, name="pairmat_get_shape")
      import
      type(c_ptr), value :: op
      type(c_shape), intent(inout) :: shape
    end function

    integer(c_int) function c_describe(op, json) bind(c, name="pairmat_describe")
      import
      type(c_ptr), value :: op
      type(c_ptr), intent(out) :: json
    end function

    integer(c_int) function c_solve(op, system, solution) bind(c, name="pairmat_solve")
      import
      type(c_ptr), value :: op
      type(c_system), intent(in) :: system
      type(c_solution), intent(inout) :: solution
    end function

    integer(c_int) function c_create_preconditioner(op, options, preconditioner) &
      bind(c, name="pairmat_create_preconditioner")
      import
      type(c_ptr), value :: op
      type(c_preconditioner_options), intent(in) :: options
      type(c_ptr), intent(inout) :: preconditioner
    end function

    subroutine c_destroy_preconditioner(preconditioner) &
      bind(c, name="pairmat_destroy_preconditioner")
      import
      type(c_ptr), value :: preconditioner
    end subroutine

    integer(c_int) function c_apply_preconditioner(preconditioner, product) &
      bind(c, name="pairmat_apply_preconditioner")
      import
      type(c_ptr), value :: preconditioner
      type(c_product), intent(in) :: product
    end function

    integer(c_int) function c_describe_preconditioner(preconditioner, json) &
      bind(c, name="pairmat_describe_preconditioner")
      import
      type(c_ptr), value :: preconditioner
      type(c_ptr), intent(out) :: json
    end function

    type(c_ptr) function c_last_error() bind(c, name="pairmat_last_error")
      import
    end function

    integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
  end interface

end module
