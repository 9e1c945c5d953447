! The input of an operator. These are copies, since a pointer to an argument may not outlive a call.
module pairmat_arrays
  use pairmat_c
  implicit none
  private
  public :: pairmat_array, pairmat_named_arrays, copy_of, c_text

  ! A copy of a number, of a vector, or of values(width, n) with a column for each point.
  type :: pairmat_array
    private
    integer(c_int8_t), allocatable :: bytes(:)
    type(c_array) :: shape
  contains
    procedure :: view => view_copy
  end type

  type :: named_array
    character(:, c_char), allocatable :: name
    type(pairmat_array) :: value
  end type

  type :: pairmat_named_arrays
    private
    type(named_array), allocatable :: items(:)
  contains
    procedure :: set, view => view_named
  end type

contains

  function c_text(text)
    character(*), intent(in) :: text
    character(:, c_char), allocatable :: c_text
    c_text = trim(text)//c_null_char
  end function

  ! Copies `count` points of `width` numbers each.
  type(pairmat_array) function copy_of(bytes, type, width, count) result(copy)
    integer(c_int8_t), intent(in) :: bytes(:)
    integer, intent(in) :: type
    integer(c_int64_t), intent(in) :: width, count
    allocate (copy%bytes, source=[bytes, 0_c_int8_t])  ! c_loc needs an element.
    copy%shape = c_array(c_null_ptr, count, width, width, 1, type)
  end function

  type(c_array) function view_copy(self) result(array)
    class(pairmat_array), intent(in), target :: self
    array = self%shape
    if (allocated(self%bytes)) array%data = c_loc(self%bytes)
  end function

  subroutine set(self, name, value)
    class(pairmat_named_arrays), intent(inout) :: self
    character(*), intent(in) :: name
    type(pairmat_array), intent(in) :: value
    type(named_array), allocatable :: longer(:)
    integer :: k
    if (.not. allocated(self%items)) allocate (self%items(0))
    do k = 1, size(self%items)
      if (self%items(k)%name == c_text(name)) exit
    end do
    if (k > size(self%items)) then
      allocate (longer(k))
      longer(:k - 1) = self%items
      longer(k)%name = c_text(name)
      call move_alloc(longer, self%items)
    end if
    self%items(k)%value = value
  end subroutine

  ! The view points into `list`, which the caller keeps.
  type(c_named_arrays) function view_named(self, list) result(arrays)
    class(pairmat_named_arrays), intent(in), target :: self
    type(c_named_array), allocatable, intent(out), target :: list(:)
    integer :: k
    arrays = c_named_arrays()
    if (.not. allocated(self%items)) return
    allocate (list(size(self%items)))
    do k = 1, size(list)
      list(k) = c_named_array(c_loc(self%items(k)%name(1:1)), self%items(k)%value%view())
    end do
    arrays = c_named_arrays(c_loc(list), size(list))
  end function

end module
