"""pairmat.solve and pairmat.Preconditioner with NumPy arrays, against dense matrices."""

import os
import pickle
import signal

import numpy as np
import pairmat
import pytest
import scipy.sparse.linalg
from scipy.spatial.distance import cdist


@pytest.fixture
def hard(device, rng):
    """A covariance with a condition number of about 1e5, its dense matrix, and a b."""
    points = rng.random((400, 3))
    A = pairmat.Operator("matern32", points, params={"lengthscale": 1}, shift=1e-3, device=device)
    s = np.sqrt(3) * cdist(points, points)
    return A, (1 + s) * np.exp(-s) + 1e-3 * np.eye(400), rng.random(400)


def residual(dense, x, b):
    return np.max(np.linalg.norm(b - dense @ x, axis=0) / np.linalg.norm(b, axis=0))


def test_the_report_gives_the_true_residual(hard):
    A, dense, b = hard
    seen = []
    x, report = pairmat.solve(A, b, rtol=1e-6, callback=lambda *step: seen.append(step))
    assert report and (report.outcome, report.solver) == ("converged", "cg")
    assert report.residual == pytest.approx(residual(dense, x, b), abs=1e-10)
    assert report.residual <= 1e-6
    assert seen == list(zip(range(1, report.iterations + 1), report.history, strict=True))


@pytest.mark.parametrize("solver", ["cg", "minres", "gmres"])
def test_several_right_hand_sides_of_any_type_and_strides(hard, rng, solver):
    A, dense, _ = hard
    big = rng.random((800, 6))
    for b in (big[::2, ::2], big[:400, :1], big[400:, 0] * 1j, list(range(400))):
        x, report = pairmat.solve(A, b, solver=solver)
        assert (x.shape, x.dtype) == (np.shape(b), np.result_type(float, np.asarray(b)))
        assert residual(dense, x, b) <= 1e-8 and report.solver == solver


def test_single_precision_stays_single(covariance, rng):
    A, dense = covariance("f4")
    b = rng.random(60, "f4")
    x, _ = pairmat.solve(A, b)
    assert x.dtype == np.float32 and residual(dense.astype(float), x, b) <= 1e-4


def test_transposes_and_adjoints_with_a_guess_and_a_preconditioner(square_wave, rng):
    A, dense = square_wave
    b = rng.random(20) + 1j * rng.random(20)
    for view, matrix in [(A, dense), (A.T, dense.T), (A.H, dense.conj().T), (A.T.H, dense.conj())]:
        M = pairmat.Preconditioner(view, neighbours=20)
        assert residual(matrix, M @ b, b) <= 1e-4  # With every neighbour it is the inverse.
        x, report = pairmat.solve(view, b, preconditioner=M)
        assert residual(matrix, x, b) <= 1e-8 and report.iterations <= 5
        assert pairmat.solve(view, b, x0=x)[1].iterations <= 1


def test_a_guess_is_left_alone(hard):
    A, dense, b = hard
    x0 = np.linalg.solve(dense, b) * (1 + 1e-5)
    kept = x0.copy()
    x, report = pairmat.solve(A, b, x0=x0)
    assert report.history[0] <= 1.001e-5
    assert residual(dense, x, b) <= 1e-8 and (x0 == kept).all()


@pytest.mark.parametrize(
    ("outcome", "options"),
    [("iteration_limit", {"max_iterations": 9}), ("stopped", {"callback": lambda k, _: k == 8})],
)
def test_a_failure_carries_the_best_iterate(hard, outcome, options):
    A, dense, b = hard
    with pytest.raises(pairmat.NotConverged, match="residual") as caught:
        pairmat.solve(A, b, preconditioner="never", **options)
    error = pickle.loads(pickle.dumps(caught.value))
    assert not error.report and error.report.outcome == outcome and error.report.iterations <= 9
    assert error.report.residual == pytest.approx(residual(dense, error.x, b), abs=1e-10)
    assert error.report.residual < 1


def test_an_exception_or_ctrl_c_ends_a_solve_and_the_next_works(hard):
    A, _, b = hard
    with pytest.raises(ZeroDivisionError):
        pairmat.solve(A, b, callback=lambda *_: 1 / 0)
    with pytest.raises(KeyboardInterrupt):
        pairmat.solve(A, b, callback=lambda *_: os.kill(os.getpid(), signal.SIGINT))
    assert pairmat.solve(A, b)[1]


@pytest.mark.parametrize("name", ["cg", "minres", "gmres", "bicg"])
def test_scipy_takes_the_preconditioner(hard, name):
    A, dense, b = hard
    M = pairmat.Preconditioner(A, definite=True)
    limit = {"restart": 20, "maxiter": 2} if name == "gmres" else {"maxiter": 40}
    solve = getattr(scipy.sparse.linalg, name)
    assert residual(dense, solve(A, b, rtol=1e-12, M=M, **limit)[0], b) <= 1e-6
    assert residual(dense, solve(A, b, rtol=1e-12, **limit)[0], b) > 1e-3


def test_the_preconditioner_is_sized_as_asked_and_outlives_its_operator(device, rng):
    points = rng.random((100, 3))
    A = pairmat.Operator("matern32", points, params={"lengthscale": 1}, device=device)
    M = pairmat.Preconditioner(A, neighbours=7, landmarks=0)
    del A
    assert (M.describe()["neighbours"], M.describe()["landmarks"]) == (7, 0)
    dense = M @ np.eye(100)
    assert np.allclose(dense, dense.T) and np.linalg.eigvalsh(dense).min() > 0
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(M)


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"b": np.ones(3)}, ValueError, r"b has shape \(3,\), not \(400,\)"),
        ({"b": np.ones((400, 0))}, ValueError, "no right-hand side"),
        ({"b": np.full(400, "a")}, TypeError, "must hold numbers"),
        ({"A": np.eye(400)}, TypeError, "pairmat.Operator, not ndarray"),
        ({"x0": np.ones((400, 1))}, ValueError, "x0 has shape"),
        ({"x0": np.ones(400) * 1j}, TypeError, "x0 is complex"),
        ({"rtol": 0}, ValueError, "above 0"),
        ({"max_iterations": 0}, ValueError, "at least 1"),
        ({"solver": "lu"}, ValueError, "minres"),
        ({"preconditioner": np.eye(400)}, TypeError, "pairmat.Preconditioner"),
        ({"callback": 3}, TypeError, "callback"),
    ],
)
def test_bad_input_is_named(hard, options, kind, words):
    with pytest.raises(kind, match=words):
        pairmat.solve(**{"A": hard[0], "b": hard[2]} | options)


def test_a_rectangular_operator_is_refused(wave):
    with pytest.raises(ValueError, match="square"):
        pairmat.solve(wave[0], np.ones(35))
    with pytest.raises(ValueError, match="square"):
        pairmat.Preconditioner(wave[0])
