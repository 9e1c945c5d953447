! The calls that take arrays, for one SCALAR type. CLASS(*) arguments would serve all four at once,
! but through them gfortran reads a section such as particles%charge with the wrong stride.
  use pairmat_arrays
  use pairmat_c
  use pairmat_operators
  use pairmat_solves
  implicit none
  private
  public :: pairmat_array, pairmat_apply, pairmat_diagonal, pairmat_entries, pairmat_solve

  interface pairmat_array
    module procedure copy_number, copy_vector, copy_matrix
  end interface

  ! y = alpha * op(A) * x + beta * y, for one vector or a column for each of several.
  interface pairmat_apply
    module procedure apply_vector, apply_matrix
  end interface

  ! op(A) * x = b, likewise. Not to converge is a failure, and leaves the best iterate in x.
  interface pairmat_solve
    module procedure solve_vector, solve_matrix
  end interface

  interface pairmat_diagonal
    module procedure diagonal
  end interface

  ! block(i, j) = A(rows(i), columns(j))
  interface pairmat_entries
    module procedure entries
  end interface

contains

  type(pairmat_array) function copy_number(value)
    SCALAR, intent(in) :: value
    copy_number = copy_vector([value])
  end function

  type(pairmat_array) function copy_vector(values)
    SCALAR, intent(in) :: values(:)
    copy_vector = copy_matrix(reshape(values, [1, size(values)]))
  end function

  type(pairmat_array) function copy_matrix(values)
    SCALAR, intent(in), contiguous :: values(:, :)
    copy_matrix = copy_of(transfer(values, [0_c_int8_t]), SCALAR_CODE, &
                          size(values, 1, c_int64_t), size(values, 2, c_int64_t))
  end function

  type(c_array) function view(values, sides)
    SCALAR, intent(in), target :: values(*)
    integer(c_int64_t), intent(in) :: sides(:)
    view = c_array(c_null_ptr, sides(1), product(sides(2:)), 1, sides(1), SCALAR_CODE)
    if (all(sides > 0)) view%data = c_loc(values(1))
  end function

  function scales(alpha, beta)
    SCALAR, intent(in), optional :: alpha, beta
    complex(c_double) :: scales(2)
    scales = [1, 0]
    if (present(alpha)) scales(1) = alpha
    if (present(beta)) scales(2) = beta
  end function

  subroutine apply_vector(a, x, y, operation, alpha, beta, stat)
    class(linear_map), intent(in) :: a
    SCALAR, intent(in), contiguous, target :: x(:)
    SCALAR, intent(inout), contiguous, target :: y(:)
    integer, intent(in), optional :: operation
    SCALAR, intent(in), optional :: alpha, beta
    integer, intent(out), optional :: stat
    call report(multiply(a, view(x, shape(x, c_int64_t)), view(y, shape(y, c_int64_t)), &
                         operation, scales(alpha, beta)), stat)
  end subroutine

  subroutine apply_matrix(a, x, y, operation, alpha, beta, stat)
    class(linear_map), intent(in) :: a
    SCALAR, intent(in), contiguous, target :: x(:, :)
    SCALAR, intent(inout), contiguous, target :: y(:, :)
    integer, intent(in), optional :: operation
    SCALAR, intent(in), optional :: alpha, beta
    integer, intent(out), optional :: stat
    call report(multiply(a, view(x, shape(x, c_int64_t)), view(y, shape(y, c_int64_t)), &
                         operation, scales(alpha, beta)), stat)
  end subroutine

  subroutine solve_vector(a, b, x, options, preconditioner, solution, stat)
    type(pairmat_operator), intent(in) :: a
    SCALAR, intent(in), contiguous, target :: b(:)
    SCALAR, intent(inout), contiguous, target :: x(:)
    type(pairmat_solve_options), intent(in), optional :: options
    type(pairmat_preconditioner), intent(in), optional :: preconditioner
    type(pairmat_solution), intent(out), optional :: solution
    integer, intent(out), optional :: stat
    call report(solve_system(a, view(b, shape(b, c_int64_t)), view(x, shape(x, c_int64_t)), &
                             options, preconditioner, solution), stat)
  end subroutine

  subroutine solve_matrix(a, b, x, options, preconditioner, solution, stat)
    type(pairmat_operator), intent(in) :: a
    SCALAR, intent(in), contiguous, target :: b(:, :)
    SCALAR, intent(inout), contiguous, target :: x(:, :)
    type(pairmat_solve_options), intent(in), optional :: options
    type(pairmat_preconditioner), intent(in), optional :: preconditioner
    type(pairmat_solution), intent(out), optional :: solution
    integer, intent(out), optional :: stat
    call report(solve_system(a, view(b, shape(b, c_int64_t)), view(x, shape(x, c_int64_t)), &
                             options, preconditioner, solution), stat)
  end subroutine

  subroutine diagonal(a, values, stat)
    type(pairmat_operator), intent(in) :: a
    SCALAR, intent(inout), contiguous, target :: values(:)
    integer, intent(out), optional :: stat
    call report(c_diagonal(a%handle(), view(values, shape(values, c_int64_t))), stat)
  end subroutine

  subroutine entries(a, rows, columns, block, stat)
    type(pairmat_operator), intent(in) :: a
    integer, intent(in) :: rows(:), columns(:)
    SCALAR, intent(inout), contiguous, target :: block(:, :)
    integer, intent(out), optional :: stat
    if (any(shape(block) /= [size(rows), size(columns)])) then
      error stop "pairmat: the block's sides differ from the index lists"
    end if
    call report(c_entries(a%handle(), rows - 1_c_int64_t, columns - 1_c_int64_t, &
                          view(block, shape(block, c_int64_t))), stat)
  end subroutine

#undef SCALAR
#undef SCALAR_CODE
