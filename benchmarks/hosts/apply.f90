! The Fortran side of native.cpp.
module benchmark_apply
  use, intrinsic :: iso_c_binding
  use pairmat
  implicit none
  type(pairmat_operator) :: a

contains

  subroutine fortran_create(n, points, length, kernel) bind(c)
    integer(c_int), value :: n, length
    real(c_double), intent(in) :: points(3, n)
    character(kind=c_char), intent(in) :: kernel(length)
    type(pairmat_options) :: options
    options%kernel = transfer(kernel, repeat(" ", length))
    options%points = pairmat_array(points)
    call a%create(options)
  end subroutine

  subroutine fortran_apply(x, y) bind(c)
    real(c_double), intent(in) :: x(a%columns())
    real(c_double), intent(inout) :: y(a%rows())
    call pairmat_apply(a, x, y)
  end subroutine

end module
