! Conjugate gradients in Fortran 2008.
!
!   fortran_cg [INPUT OUTPUT]     INPUT: the number of points, then "x y z b" for each
program fortran_cg
  use, intrinsic :: iso_fortran_env, only: real64
  use pairmat
  implicit none

  call run()

contains

  subroutine run()
    real(real64), allocatable :: table(:, :), x(:)
    type(pairmat_options) :: options
    type(pairmat_operator) :: a
    character(4096) :: path
    integer :: n, unit

    if (command_argument_count() > 0) then
      call get_command_argument(1, path)
      open (newunit=unit, file=path, status="old", action="read")
      read (unit, *) n
      allocate (table(4, n))
      read (unit, *) table
      close (unit)
    else
      allocate (table(4, 2000))
      call random_number(table)
      table = 20*table
    end if

    options%kernel = "matern32"
    call options%parameters%set("lengthscale", pairmat_array(1.5_real64))
    options%points = pairmat_array(table(1:3, :))
    options%shift = pairmat_array(1.0_real64)
    call a%create(options)

    x = solve(a, table(4, :))

    if (command_argument_count() > 1) then
      call get_command_argument(2, path)
      open (newunit=unit, file=path, status="replace", action="write")
      write (unit, "(es25.16e3)") x
      close (unit)
    end if
  end subroutine

  function solve(a, b) result(x)
    type(pairmat_operator), intent(in) :: a
    real(real64), intent(in) :: b(:)
    real(real64), allocatable :: x(:), r(:), p(:), ap(:)
    real(real64) :: r2, previous, step
    integer :: iteration

    allocate (x(size(b)), ap(size(b)), source=0.0_real64)
    allocate (r(size(b)), p(size(b)), source=b)
    r2 = dot_product(r, r)
    do iteration = 0, 1000
      if (sqrt(r2) <= 1e-10_real64*norm2(b)) then
        print "(*(g0))", size(b), " unknowns on ", a%device(), ": ", iteration, " iterations"
        return
      end if
      call pairmat_apply(a, p, ap)
      step = r2/dot_product(p, ap)
      x = x + step*p
      r = r - step*ap
      previous = r2
      r2 = dot_product(r, r)
      p = r + r2/previous*p
    end do
    error stop "no convergence"
  end function

end program
