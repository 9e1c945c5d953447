! The operator, and the calls that do not depend on the type of its vectors.
module pairmat_operators
  use, intrinsic :: iso_fortran_env, only: error_unit
  use pairmat_arrays
  use pairmat_c
  implicit none
  private
  public :: pairmat_options, pairmat_operator, pairmat_message
  public :: linear_map, multiply, report, reported_text, text_at

  ! See pairmat_options in pairmat.h. What is not set is absent.
  type :: pairmat_options
    character(:), allocatable :: kernel, at_zero, device
    type(pairmat_named_arrays) :: parameters, attributes, target_attributes
    type(pairmat_array) :: points, targets, weights, left, shift
    ! Target i has the entries from correction_starts(i) to correction_starts(i + 1) - 1.
    integer(c_int64_t), allocatable :: correction_starts(:), correction_columns(:)
    type(pairmat_array) :: correction_values
    logical :: correction_replaces = .false.
    integer :: precision = pairmat_double
    integer :: target_derivative = pairmat_value, source_derivative = pairmat_value
    real(c_double) :: tolerance = 0
    integer :: method = pairmat_auto
    integer(c_int64_t) :: applies = 0
  end type

  ! What pairmat_apply takes: an operator or a preconditioner.
  type, abstract :: linear_map
  contains
    procedure(run_product), deferred :: run
  end type

  abstract interface
    integer(c_int) function run_product(self, product)
      import
      class(linear_map), intent(in) :: self
      type(c_product), intent(in) :: product
    end function
  end interface

  type, extends(linear_map) :: pairmat_operator
    private
    type(c_ptr) :: op = c_null_ptr
    type(c_shape) :: shape
  contains
    procedure :: create, destroy, rows, columns, device, handle, run
    procedure :: set_parameter, move_points, validate, describe
    procedure, private :: refuse_copy
    generic :: assignment(=) => refuse_copy
    final :: finalize
  end type

contains

  ! The message of this thread's latest failed call.
  function pairmat_message() result(message)
    character(:), allocatable :: message
    message = text_at(c_last_error())
  end function

  function text_at(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(address, letters, [c_strlen(address)])
    allocate (character(size(letters)) :: text)
    text = transfer(letters, text)
  end function

  subroutine report(status, stat)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    if (present(stat)) then
      stat = status
    else if (status /= pairmat_success) then
      write (error_unit, "(2a)") "pairmat: ", pairmat_message()
      error stop 1
    end if
  end subroutine

  ! The text that a call gave, or nothing if it failed.
  function reported_text(status, address, stat) result(text)
    integer(c_int), intent(in) :: status
    type(c_ptr), intent(in) :: address
    integer, intent(out), optional :: stat
    character(:), allocatable :: text
    text = ""
    if (status == pairmat_success) text = text_at(address)
    call report(status, stat)
  end function

  subroutine create(self, options, stat)
    class(pairmat_operator), intent(inout) :: self
    type(pairmat_options), intent(in), target :: options
    integer, intent(out), optional :: stat
    type(c_options) :: c
    character(:, c_char), allocatable, target :: kernel, at_zero, device_name
    type(c_named_array), allocatable, target :: parameters(:), of_sources(:), of_targets(:)
    integer(c_int64_t), allocatable, target :: offsets(:), sources(:)
    integer(c_int) :: status

    c%struct_size = c_sizeof(c)
    if (allocated(options%kernel)) c%kernel = text_in(kernel, options%kernel)
    if (allocated(options%at_zero)) c%at_zero = text_in(at_zero, options%at_zero)
    if (allocated(options%device)) c%device = text_in(device_name, options%device)
    c%parameters = options%parameters%view(parameters)
    c%sources = c_points(options%points%view(), options%attributes%view(of_sources))
    c%targets = c_points(options%targets%view(), options%target_attributes%view(of_targets))
    c%weights = options%weights%view()
    c%left = options%left%view()
    c%shift = options%shift%view()
    c%correction%values = options%correction_values%view()
    c%correction%replaces = merge(1, 0, options%correction_replaces)
    if (allocated(options%correction_starts) .and. allocated(options%correction_columns)) then
      call add_pattern()
    end if
    c%precision = options%precision
    c%target_derivative = options%target_derivative
    c%source_derivative = options%source_derivative
    c%tolerance = options%tolerance
    c%method = options%method
    c%applies = options%applies

    call self%destroy()
    status = c_create(c, self%op)
    self%shape%struct_size = c_sizeof(self%shape)
    if (status == pairmat_success) status = c_get_shape(self%op, self%shape)
    call report(status, stat)

  contains

    ! C passes no lengths, so lists of the wrong length must not get that far.
    subroutine add_pattern()
      type(c_array) :: points
      points = c%sources%coordinates
      if (c%targets%coordinates%columns > 0) points = c%targets%coordinates
      offsets = options%correction_starts - 1
      sources = [options%correction_columns - 1, 0_c_int64_t]  ! c_loc needs an element.
      if (size(offsets) /= points%rows + 1) then
        error stop "pairmat: correction_starts needs one more value than there are targets"
      end if
      if (maxval(offsets) /= size(sources) - 1) then
        error stop "pairmat: correction_starts must end at size(correction_columns) + 1"
      end if
      c%correction%row_offsets = c_loc(offsets)
      c%correction%columns = c_loc(sources)
    end subroutine

  end subroutine

  type(c_ptr) function text_in(buffer, text)
    character(:, c_char), allocatable, intent(out), target :: buffer
    character(*), intent(in) :: text
    buffer = c_text(text)
    text_in = c_loc(buffer(1:1))
  end function

  subroutine destroy(self)
    class(pairmat_operator), intent(inout) :: self
    call c_destroy(self%op)
    self%op = c_null_ptr
    self%shape = c_shape()
  end subroutine

  impure elemental subroutine finalize(self)
    type(pairmat_operator), intent(inout) :: self
    call self%destroy()
  end subroutine

  ! Two owners would free the operator twice.
  subroutine refuse_copy(self, other)
    class(pairmat_operator), intent(inout) :: self
    type(pairmat_operator), intent(in) :: other
    if (c_associated(other%op)) error stop "pairmat: an operator cannot be copied; use a pointer"
    call self%destroy()
  end subroutine

  pure integer(c_int64_t) function rows(self)
    class(pairmat_operator), intent(in) :: self
    rows = self%shape%rows
  end function

  pure integer(c_int64_t) function columns(self)
    class(pairmat_operator), intent(in) :: self
    columns = self%shape%columns
  end function

  function device(self)
    class(pairmat_operator), intent(in) :: self
    character(:), allocatable :: device
    character(16) :: name
    name = "cpu"
    if (self%shape%device_index >= 0) write (name, "(a, i0)") "cuda:", self%shape%device_index
    device = trim(name)
  end function

  ! The kernel, device, method and tolerance as JSON. It is empty after a failure.
  function describe(self, stat) result(json)
    class(pairmat_operator), intent(in) :: self
    integer, intent(out), optional :: stat
    character(:), allocatable :: json
    type(c_ptr) :: address
    integer(c_int) :: status
    status = c_describe(self%op, address)
    json = reported_text(status, address, stat)
  end function

  ! For the functions of pairmat_c.
  type(c_ptr) function handle(self)
    class(pairmat_operator), intent(in) :: self
    handle = self%op
  end function

  integer(c_int) function run(self, product)
    class(pairmat_operator), intent(in) :: self
    type(c_product), intent(in) :: product
    run = c_apply(self%op, product)
  end function

  integer(c_int) function multiply(self, x, y, operation, scales)
    class(linear_map), intent(in) :: self
    type(c_array), intent(in) :: x, y
    integer, intent(in), optional :: operation
    complex(c_double), intent(in), target :: scales(2)
    type(c_product) :: product
    product = c_product(c_sizeof(product), x, y, c_loc(scales(1)), c_loc(scales(2)))
    if (present(operation)) product%operation = operation
    multiply = self%run(product)
  end function

  subroutine set_parameter(self, name, value, stat)
    class(pairmat_operator), intent(inout) :: self
    character(*), intent(in) :: name
    type(pairmat_array), intent(in) :: value
    integer, intent(out), optional :: stat
    type(pairmat_named_arrays), target :: one
    type(c_named_array), allocatable, target :: list(:)
    call one%set(name, value)
    call report(c_set_parameters(self%op, one%view(list)), stat)
  end subroutine

  ! What is absent stays as it is.
  subroutine move_points(self, points, targets, attributes, target_attributes, stat)
    class(pairmat_operator), intent(inout) :: self
    type(pairmat_array), intent(in), optional, target :: points, targets
    type(pairmat_named_arrays), intent(in), optional, target :: attributes, target_attributes
    integer, intent(out), optional :: stat
    type(c_named_array), allocatable, target :: of_sources(:), of_targets(:)
    type(c_points) :: from, to
    if (present(points)) from%coordinates = points%view()
    if (present(targets)) to%coordinates = targets%view()
    if (present(attributes)) from%attributes = attributes%view(of_sources)
    if (present(target_attributes)) to%attributes = target_attributes%view(of_targets)
    call report(c_move_points(self%op, from, to), stat)
  end subroutine

  ! Compares a product with a random vector against the CPU reference. A mismatch is a failure.
  subroutine validate(self, error, stat)
    class(pairmat_operator), intent(in) :: self
    real(c_double), intent(out), optional :: error
    integer, intent(out), optional :: stat
    type(c_validation) :: validation
    validation%struct_size = c_sizeof(validation)
    call report(c_validate(self%op, validation), stat)
    if (present(error)) error = validation%error
  end subroutine

end module
