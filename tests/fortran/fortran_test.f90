! The Fortran module against dense matrices.
program fortran_test
  use, intrinsic :: iso_fortran_env, only: real32, dp => real64
  use pairmat
  implicit none

  integer, parameter :: n = 40, m = 25
  integer :: i, j, passed = 0, failed = 0
  real(dp) :: points(3, n), targets(3, m)

  points = reshape([(modulo(i*i*0.6180339887_dp, 1.0_dp), i=1, 3*n)], [3, n])
  targets = reshape([(modulo(i*i*0.4142135623_dp, 1.0_dp), i=1, 3*m)], [3, m])
  call real_operator()
  call complex_operator()
  call correction_counts_from_one()
  call accuracy_options()
  call multipole_keeps_the_tolerance()
  call solves()
  call solves_that_stop_early()
  call failures()
  print "(i0, a, i0, a)", passed, " passed, ", failed, " failed"
  if (failed > 0) error stop 1

contains

  subroutine expect(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    passed = passed + merge(1, 0, condition)
    failed = failed + merge(0, 1, condition)
    if (.not. condition) print "(2a)", "FAILED: ", what
  end subroutine

  subroutine expect_near(found, expected, what)
    real(dp), intent(in) :: found(:), expected(:)
    character(*), intent(in) :: what
    call expect(norm2(found - expected) <= 1e-13_dp*norm2(expected), what)
  end subroutine

  function parts(z)
    complex(dp), intent(in) :: z(:)
    real(dp) :: parts(2*size(z))
    parts = [real(z), aimag(z)]
  end function

  function gaussian(cloud, lengthscale) result(dense)
    real(dp), intent(in) :: cloud(3, n), lengthscale
    real(dp) :: dense(n, n)
    do concurrent(i=1:n, j=1:n)
      dense(i, j) = exp(-sum((cloud(:, i) - cloud(:, j))**2)/(2*lengthscale**2))
      if (i == j) dense(i, j) = dense(i, j) + 0.5_dp
    end do
  end function

  subroutine real_operator()
    type :: particle
      real(dp) :: position(3), charge, potential
    end type
    type(particle) :: particles(n)
    type(pairmat_options) :: options
    type(pairmat_operator) :: a
    real(dp) :: dense(n, n), x(2*n, 4), y(n + 5, 4), block(2, 3), error
    real(real32) :: narrow(n, 2)
    integer :: stat

    options%kernel = "gaussian   "
    call options%parameters%set("lengthscale", pairmat_array(9.0))
    call options%parameters%set("lengthscale", pairmat_array(0.4_dp))
    options%points = pairmat_array(points)
    options%shift = pairmat_array(0.5)
    call a%create(options)
    dense = gaussian(points, 0.4_dp)
    x = reshape([(sin(1.0_dp*i), i=1, size(x))], shape(x))
    call expect(a%rows() == n .and. a%columns() == n, "the shape")

    y = 7
    call pairmat_apply(a, x(2*n:1:-2, 1:4:3), y(3:n + 2, 2:3), alpha=2.0_dp, beta=-0.5_dp)
    call expect_near([y(3:n + 2, 2:3)], [2*matmul(dense, x(2*n:1:-2, 1:4:3)) - 3.5_dp], "sections")
    call expect(count(abs(y - 7) > 0) == 2*n, "nothing beside the section is written")

    particles = [(particle(points(:, i), x(i, 1), 0), i=1, n)]
    call pairmat_apply(a, particles%charge, particles%potential)
    call expect_near(particles%potential, matmul(dense, x(:n, 1)), "components of an array")

    narrow(:, 1) = real(x(:n, 1))
    call pairmat_apply(a, narrow(:, 1), narrow(:, 2))
    y(:n, 1) = matmul(dense, real(narrow(:, 1), dp))
    call expect(all(abs(narrow(:, 2) - y(:n, 1)) <= spacing(narrow(:, 2))), "single precision")

    call pairmat_diagonal(a, y(:n, 1))
    call expect_near(y(:n, 1), [(1.5_dp, i=1, n)], "the diagonal")
    call pairmat_entries(a, [n, 1], [1, 7, n], block)
    call expect_near([block], [dense([n, 1], [1, 7, n])], "entries")
    call a%validate(error, stat)
    call expect(stat == pairmat_success .and. error < 1e-13_dp, "validation")

    call a%set_parameter("lengthscale", pairmat_array(0.7_dp))
    call a%move_points(pairmat_array(points**2))
    call pairmat_apply(a, x(:n, 1), y(:n, 1))
    call expect_near(y(:n, 1), matmul(gaussian(points**2, 0.7_dp), x(:n, 1)), "changes")
  end subroutine

  subroutine complex_operator()
    type(pairmat_options) :: options
    type(pairmat_operator) :: a
    complex(dp) :: dense(m, n), x(n), y(m), weights(n)
    real(dp) :: charge(n)

    charge = points(3, :) + 1
    weights = cmplx(points(1, :), 1, dp)
    do concurrent(i=1:m, j=1:n)
      dense(i, j) = exp(cmplx(0, 3*norm2(targets(:, i) - points(:, j)), dp)) &
                    *(charge(j) + targets(1, i) - points(2, j)/2)*weights(j)
    end do
    options%kernel = "exp(1i*k*r) * (q.charge + p[0] - q[1]/2)"
    call options%parameters%set("k", pairmat_array(3.0))
    call options%attributes%set("charge", pairmat_array(charge))
    options%points = pairmat_array(points)
    options%targets = pairmat_array(targets)
    options%weights = pairmat_array(weights)
    call a%create(options)

    x = [(cmplx(sin(1.0_dp*i), cos(2.0_dp*i), dp), i=1, n)]
    call pairmat_apply(a, x, y, alpha=(0.0_dp, 1.0_dp))
    call expect_near(parts(y), parts((0, 1)*matmul(dense, x)), "a complex product")
    call pairmat_apply(a, y, x, pairmat_transpose)
    call expect_near(parts(x), parts(matmul(y, dense)), "the transpose")
    call pairmat_apply(a, y, x, pairmat_adjoint)
    call expect_near(parts(x), parts(matmul(y, conjg(dense))), "the adjoint")
  end subroutine

  subroutine correction_counts_from_one()
    type(pairmat_options) :: options
    type(pairmat_operator) :: a
    real(dp) :: y(3)

    options%kernel = "r"
    options%points = pairmat_array([0.0, 1.0, 2.0])
    options%correction_starts = [1, 2, 2, 3]
    options%correction_columns = [3, 1]
    options%correction_values = pairmat_array([10.0, 20.0])
    options%correction_replaces = .true.
    call a%create(options)
    call pairmat_apply(a, [1.0_dp, 2.0_dp, 3.0_dp], y)
    call expect_near(y, [32.0_dp, 4.0_dp, 22.0_dp], "a correction")
  end subroutine

  subroutine accuracy_options()
    type(pairmat_options) :: options
    type(pairmat_operator) :: a
    integer :: stat

    options%kernel = "r"
    options%points = pairmat_array([0.0, 1.0, 2.0])
    options%method = pairmat_multipole
    call a%create(options, stat)
    call expect(index(pairmat_message(), "needs a tolerance") > 0, "multipole with no tolerance")
    call expect(len(a%describe(stat)) == 0, "no description of what was not created")

    options%method = pairmat_exact
    options%tolerance = 1e-3_dp
    options%applies = -1
    call a%create(options, stat)
    call expect(index(pairmat_message(), "applies is -1") > 0, "a negative count of products")

    options%applies = 5
    call a%create(options)
    call expect(index(a%describe(), '"tolerance":0.001') > 0, "the tolerance in the description")
  end subroutine

  subroutine multipole_keeps_the_tolerance()
    integer, parameter :: many = 3000
    type(pairmat_options) :: options
    type(pairmat_operator) :: a
    real(dp) :: plane(2, many), error
    integer :: stat

    do i = 1, many
      plane(:, i) = modulo(i*i*[0.6180339887_dp, 0.4142135623_dp], 1.0_dp)
    end do
    options%kernel = "laplace2d"
    options%points = pairmat_array(plane)
    options%tolerance = 1e-6_dp
    options%method = pairmat_multipole
    call a%create(options)
    call a%validate(error, stat)
    call expect(stat == pairmat_success .and. error <= 1e-6_dp, "an error within the tolerance")
    call expect(index(a%describe(), '"method":"multipole"') > 0, "the multipole method")
  end subroutine

  subroutine create_gaussian(a)
    type(pairmat_operator), intent(inout) :: a
    type(pairmat_options) :: options
    options%kernel = "gaussian"
    call options%parameters%set("lengthscale", pairmat_array(0.3_dp))
    options%points = pairmat_array(points)
    options%shift = pairmat_array(0.5_dp)
    call a%create(options)
  end subroutine

  subroutine solves()
    type(pairmat_operator) :: a
    type(pairmat_preconditioner) :: inverse
    type(pairmat_solve_options) :: how
    type(pairmat_solution) :: solution
    real(dp) :: dense(n, n), b(n, 3), x(n, 3)
    complex(dp) :: z(n)

    call create_gaussian(a)
    dense = gaussian(points, 0.3_dp)
    b = transpose(points)
    call pairmat_solve(a, cmplx(b(:, 1), b(:, 2), dp), z)
    call expect(norm2(parts(matmul(dense, z)) - [b(:, 1:2)]) <= 1e-8_dp*norm2(b(:, 1:2)), "complex")

    how%rtol = 1e-12_dp
    call inverse%create(a, neighbours=n, landmarks=0)
    call pairmat_solve(a, b, x, how, inverse, solution)

    call expect(all(norm2(matmul(dense, x) - b, 1) <= 1e-12_dp*norm2(b, 1)), "three at once")
    call expect(solution%outcome == pairmat_converged .and. solution%residual <= 1e-12_dp, "outcome")
    call expect(solution%iterations <= 5, "the given preconditioner is used")
    call expect(size(solution%history) == solution%iterations, "the history")
    call expect(index(solution%report, '"solver":"cg"') > 0, "the report")
    call expect(index(inverse%describe(), "neighbours") > 0, "the preconditioner's description")

    how%has_guess = .true.
    call pairmat_solve(a, b, x, how, solution=solution)
    call expect(solution%iterations <= 1, "a first guess")
    call pairmat_apply(inverse, matmul(dense, b), x)
    call expect(norm2(x - b) <= 1e-6_dp*norm2(b), "with every neighbour, M is the inverse")
  end subroutine

  subroutine solves_that_stop_early()
    type(pairmat_operator) :: a
    type(pairmat_solve_options) :: how
    type(pairmat_solution) :: solution
    real(dp) :: x(n), residual
    integer :: stat

    call create_gaussian(a)
    how%preconditioning = pairmat_precondition_never
    how%max_iterations = 4
    call pairmat_solve(a, points(1, :), x, how, solution=solution, stat=stat)
    call expect(stat == pairmat_numerical_error, "the limit is a failure")
    call expect(solution%outcome == pairmat_iteration_limit, "with its own outcome")
    residual = norm2(matmul(gaussian(points, 0.3_dp), x) - points(1, :))/norm2(points(1, :))
    call expect(abs(residual - solution%residual) < 1e-12_dp, "the best iterate's residual")

    how%max_iterations = 0
    how%monitor => is_close_enough
    call pairmat_solve(a, points(1, :), x, how, solution=solution, stat=stat)
    call expect(solution%outcome == pairmat_stopped, "the monitor stops it")
    call expect(solution%residual < 1e-2_dp .and. solution%residual > 1e-4_dp, "when it asks to")

    call pairmat_solve(a, targets(1, :), x, solution=solution, stat=stat)
    call expect(stat == pairmat_invalid_argument, "a right-hand side of the wrong length")
    call expect(solution%outcome == pairmat_unsolved .and. size(solution%history) == 0, "no result")
  end subroutine

  logical function is_close_enough(iterations, residual)
    integer, intent(in) :: iterations
    real(dp), intent(in) :: residual
    is_close_enough = iterations > 0 .and. residual < 1e-2_dp
  end function

  subroutine failures()
    type(pairmat_options) :: options
    type(pairmat_operator) :: a
    real(dp) :: y(n)
    integer :: stat

    options%kernel = "gaussian"
    options%points = pairmat_array(points)
    call a%create(options, stat)
    call expect(stat == pairmat_invalid_argument, "a missing parameter")
    call expect(index(pairmat_message(), "lengthscale") > 0, "its name in the message")
    call pairmat_apply(a, points(1, :), y, stat=stat)
    call expect(stat == pairmat_invalid_argument, "an operator that was not created")

    call options%parameters%set("lengthscale", pairmat_array(0.4))
    call a%create(options, stat)
    call expect(stat == pairmat_success, "the next call works")
    call pairmat_apply(a, targets(1, :), y, stat=stat)
    call expect(stat == pairmat_invalid_argument, "a vector of the wrong length")
  end subroutine

end program
