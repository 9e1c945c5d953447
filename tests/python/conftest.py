import numpy as np
import pairmat
import pytest
from scipy.spatial.distance import cdist

DEVICES = [entry["device"] for entry in pairmat.describe()["devices"]]


@pytest.fixture(params=DEVICES)
def device(request):
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def covariance(device, rng):
    """Makes a real, positive definite operator and its dense matrix."""

    def make(dtype=float, convert=lambda points: points, n=60):
        points = rng.random((n, 3)).astype(dtype)
        A = pairmat.Operator(
            "gaussian", convert(points), params={"lengthscale": 0.5}, shift=1, device=device
        )
        return A, (np.exp(-2 * cdist(points, points, "sqeuclidean")) + np.eye(n)).astype(dtype)

    return make


def wave_between(device, rng, targets):
    p, q, charge = rng.random((targets, 3)), rng.random((20, 3)), rng.random(20)
    A = pairmat.Operator(
        "exp(1i*k*r) * (q.charge + p[0] - q[1]/2)",
        q,
        targets=p,
        params={"k": 3},
        attributes={"charge": charge},
        device=device,
    )
    return A, np.exp(3j * cdist(p, q)) * (charge + p[:, :1] - q[:, 1] / 2)


@pytest.fixture
def wave(device, rng):
    """A complex, rectangular operator and its dense matrix."""
    return wave_between(device, rng, 35)


@pytest.fixture
def square_wave(device, rng):
    return wave_between(device, rng, 20)


@pytest.fixture
def assert_near():
    """Same shape and type, and within the bound of the coarser of `expected` and `precision`."""

    def check(found, expected, precision=float):
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
        single = max(np.finfo(expected.dtype).eps, np.finfo(precision).eps) > 1e-10
        bound = 1e-5 if single else 1e-13
        assert np.linalg.norm(found - expected) <= bound * np.linalg.norm(expected)

    return check
