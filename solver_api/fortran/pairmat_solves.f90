! Preconditioners, and the part of a solve that does not depend on the type of its vectors.
module pairmat_solves
  use pairmat_c
  use pairmat_operators
  implicit none
  private
  public :: pairmat_preconditioner, pairmat_solve_options, pairmat_solution, solve_system

  type, extends(linear_map) :: pairmat_preconditioner
    private
    type(c_ptr) :: inverse = c_null_ptr
  contains
    procedure :: create, destroy, describe, handle, run
    procedure, private :: refuse_copy
    generic :: assignment(=) => refuse_copy
    final :: finalize
  end type

  abstract interface
    ! Follows each product with A, and must not use A. True stops the solve.
    logical function monitor_function(iterations, residual)
      import
      integer, intent(in) :: iterations
      real(c_double), intent(in) :: residual
    end function
  end interface

  ! See pairmat_system in pairmat.h. Zero is the default.
  type :: pairmat_solve_options
    real(c_double) :: rtol = 0
    integer :: max_iterations = 0, solver = pairmat_any_solver, restart = 0
    integer :: operation = pairmat_no_transpose, preconditioning = pairmat_precondition_auto
    logical :: has_guess = .false., plain_products = .false.
    procedure(monitor_function), pointer, nopass :: monitor => null()
  end type

  ! See pairmat_solution in pairmat.h.
  type :: pairmat_solution
    integer :: outcome = pairmat_unsolved, iterations = 0
    real(c_double) :: residual = 0, seconds = 0
    real(c_double), allocatable :: history(:)
    character(:), allocatable :: report
  end type

contains

  ! What is absent is chosen by the library. `landmarks` may be 0.
  subroutine create(self, a, neighbours, landmarks, definite, stat)
    class(pairmat_preconditioner), intent(inout) :: self
    type(pairmat_operator), intent(in) :: a
    integer, intent(in), optional :: neighbours, landmarks
    logical, intent(in), optional :: definite
    integer, intent(out), optional :: stat
    type(c_preconditioner_options) :: options
    options%struct_size = c_sizeof(options)
    if (present(neighbours)) options%neighbours = neighbours
    if (present(landmarks)) options%landmarks = merge(-1, landmarks, landmarks == 0)
    if (present(definite)) options%definite = merge(1, 0, definite)
    call self%destroy()
    call report(c_create_preconditioner(a%handle(), options, self%inverse), stat)
  end subroutine

  subroutine destroy(self)
    class(pairmat_preconditioner), intent(inout) :: self
    call c_destroy_preconditioner(self%inverse)
    self%inverse = c_null_ptr
  end subroutine

  impure elemental subroutine finalize(self)
    type(pairmat_preconditioner), intent(inout) :: self
    call self%destroy()
  end subroutine

  subroutine refuse_copy(self, other)
    class(pairmat_preconditioner), intent(inout) :: self
    type(pairmat_preconditioner), intent(in) :: other
    if (c_associated(other%inverse)) then
      error stop "pairmat: a preconditioner cannot be copied; use a pointer"
    end if
    call self%destroy()
  end subroutine

  ! Its kind, sizes, memory and set-up time as JSON. It is empty after a failure.
  function describe(self, stat) result(json)
    class(pairmat_preconditioner), intent(in) :: self
    integer, intent(out), optional :: stat
    character(:), allocatable :: json
    type(c_ptr) :: address
    integer(c_int) :: status
    status = c_describe_preconditioner(self%inverse, address)
    json = reported_text(status, address, stat)
  end function

  ! For the functions of pairmat_c.
  type(c_ptr) function handle(self)
    class(pairmat_preconditioner), intent(in) :: self
    handle = self%inverse
  end function

  integer(c_int) function run(self, product)
    class(pairmat_preconditioner), intent(in) :: self
    type(c_product), intent(in) :: product
    run = c_apply_preconditioner(self%inverse, product)
  end function

  integer(c_int) function call_monitor(context, iterations, residual) bind(c, name="")
    type(c_ptr), value :: context
    integer(c_int64_t), value :: iterations
    real(c_double), value :: residual
    type(pairmat_solve_options), pointer :: options
    call c_f_pointer(context, options)
    call_monitor = merge(1, 0, options%monitor(int(iterations), residual))
  end function

  integer(c_int) function solve_system(a, b, x, options, preconditioner, solution) result(status)
    type(pairmat_operator), intent(in) :: a
    type(c_array), intent(in) :: b, x
    type(pairmat_solve_options), intent(in), optional :: options
    type(pairmat_preconditioner), intent(in), optional :: preconditioner
    type(pairmat_solution), intent(out), optional :: solution
    type(pairmat_solve_options), target :: how
    type(c_system) :: system
    type(c_solution) :: found

    if (present(options)) how = options
    system = c_system(c_sizeof(system), b, x, how%operation, how%rtol, how%max_iterations, &
                      how%solver, how%restart, merge(1, 0, how%has_guess), &
                      merge(1, 0, how%plain_products), how%preconditioning)
    if (present(preconditioner)) then
      ! The library would take a null handle as leave to build its own.
      system%preconditioner = preconditioner%inverse
      if (.not. c_associated(system%preconditioner)) then
        error stop "pairmat: the preconditioner has not been created"
      end if
    end if
    if (associated(how%monitor)) then
      system%monitor = c_funloc(call_monitor)
      system%monitor_context = c_loc(how)
    end if
    found%struct_size = c_sizeof(found)
    status = c_solve(a%handle(), system, found)
    if (present(solution)) solution = solution_from(found)
  end function

  type(pairmat_solution) function solution_from(found) result(solution)
    type(c_solution), intent(in) :: found
    real(c_double), pointer :: history(:)
    allocate (solution%history(0))
    solution%report = ""
    if (found%outcome == pairmat_unsolved) return
    solution%outcome = int(found%outcome)
    solution%iterations = int(found%iterations)
    solution%residual = found%residual
    solution%seconds = found%seconds
    solution%report = text_at(found%report)
    if (found%iterations == 0) return
    call c_f_pointer(found%history, history, [found%iterations])
    solution%history = history
  end function

end module
