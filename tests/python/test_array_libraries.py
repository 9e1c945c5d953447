"""PyTorch, JAX and CuPy arrays come back as the same kind, on the same device."""

import os
import pickle

import numpy as np
import pairmat
import pytest
import torch

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

# On a GPU, about a tenth of a second.
DELAY_CYCLES = 200_000_000


@pytest.fixture
def tensor(device):
    return lambda array: torch.as_tensor(array, device=device)


@pytest.fixture
def gpu(device):
    if device == "cpu":
        pytest.skip("needs a GPU")
    return torch.device(device)


@pytest.fixture
def cupy(gpu):
    module = pytest.importorskip("cupy")
    with module.cuda.Device(gpu.index):
        yield module


@pytest.fixture
def jax():
    return pytest.importorskip("jax")


@pytest.fixture
def place(jax, device):
    kind, _, index = device.partition(":")
    try:
        return jax.devices(kind)[int(index or 0)]
    except RuntimeError:
        pytest.skip("this JAX has no CUDA support")


@pytest.mark.parametrize("precision", ["f4", "f8"])
def test_tensors_of_any_type_and_strides(covariance, tensor, assert_near, rng, precision):
    A, dense = covariance(precision, tensor)
    big = tensor(rng.random((120, 4), precision))
    z = torch.complex(big[:60, 0], big[60:, 0])
    for x in [
        big[::2, 1],
        big[:60, ::2],
        big.T[0, :60],
        big[0, 0].expand(60),
        z.conj(),
        z.conj().imag,
    ]:
        y = A @ x
        assert y.device == x.device
        assert_near(y.numpy(force=True), dense @ x.numpy(force=True))
        assert_near((x.t() @ A).numpy(force=True), x.t().numpy(force=True) @ dense)
    for dtype in (torch.int64, torch.bool, torch.bfloat16, torch.float16):
        assert_near((A @ big.new_ones(60, dtype=dtype)).numpy(force=True), dense.sum(1))
    assert (A @ torch.ones(60)).device.type == "cpu"


def test_torch_differentiates_in_x(wave, covariance, tensor, rng):
    W, _ = wave
    for A in (W, W.T.H, covariance(n=20)[0]):
        for x in (rng.random(20), rng.random(20) + 1j):
            inputs = [tensor(x).requires_grad_()]
            assert torch.autograd.gradcheck(A.matvec, inputs, check_forward_ad=True)
            assert torch.autograd.gradgradcheck(A.matvec, inputs, fast_mode=True)


def test_torch_transforms(covariance, tensor, assert_near, rng):
    A, dense = covariance(n=8)
    x = tensor(rng.random(8))
    for jacobian in (torch.func.jacrev, torch.func.jacfwd):
        assert_near(jacobian(A.matvec)(x).numpy(force=True), dense)
    batch = rng.random((4, 8, 2))
    assert_near(torch.vmap(A.matmat)(tensor(batch)).numpy(force=True), dense @ batch)


@pytest.mark.parametrize("name", ["points", "targets", "weights", "shift", "k"])
def test_other_gradients_are_errors_not_zeros(name):
    given = {key: torch.ones(1) for key in ["points", "targets", "weights", "shift", "k"]}
    given[name].requires_grad_()
    with pytest.raises(NotImplementedError, match=f"{name} requires a gradient"):
        pairmat.Operator("k*r", params={"k": given.pop("k")}, **given)


def test_a_change_before_backward_is_an_error(covariance, tensor):
    A, _ = covariance()
    loss = (A @ tensor(np.ones(60)).requires_grad_()).sum()
    A.set_params({"lengthscale": 2})
    with pytest.raises(RuntimeError, match="changed"):
        loss.backward()


def test_torch_products_follow_the_current_stream_and_can_be_captured(gpu):
    A = pairmat.Operator("1", torch.arange(1000.0, device=gpu))
    x = torch.zeros(1000, device=gpu)
    A @ x
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream(gpu)):
        torch.cuda._sleep(DELAY_CYCLES)
        assert (A @ x.fill_(1) == 1000).all()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = A @ x
    x.fill_(2)
    graph.replay()
    assert (y == 2000).all()


def test_a_cpu_operator_refuses_gpu_tensors(gpu):
    with pytest.raises(ValueError, match="operator is on cpu"):
        pairmat.Operator("1", [0], device="cpu") @ torch.ones(1, device=gpu)


def check_tree_keeps_its_own_points(to_device, spoil, rng):
    host, moved = rng.random((2, 3000, 2), "f4")
    x = rng.standard_normal(3000, "f4")
    options = dict(tolerance=1e-4, method="multipole")
    points = to_device(host)
    A = pairmat.Operator("laplace2d", points, **options)
    spoil(points)
    B = pairmat.Operator("laplace2d", host, device=A.device, **options)
    assert A.dtype == np.float32
    assert (pickle.loads(pickle.dumps(A)) @ x == B @ x).all()
    A.move_points(to_device(moved))
    B.move_points(moved)
    assert (A @ x == B @ x).all()
    assert pickle.loads(pickle.dumps(A)).validate(x, B @ x, max_points=50)


def test_a_tree_of_torch_points(device, rng):
    check_tree_keeps_its_own_points(lambda a: torch.tensor(a, device=device), torch.zero_, rng)


def test_a_tree_of_cupy_and_jax_points(cupy, jax, place, rng):
    check_tree_keeps_its_own_points(cupy.asarray, lambda points: points.fill(0), rng)
    check_tree_keeps_its_own_points(lambda a: jax.device_put(a, place), lambda a: a.delete(), rng)


def test_jax_arrays(covariance, jax, place, assert_near, rng):
    A, dense = covariance("f4", lambda points: jax.device_put(points, place))
    for x in (
        rng.random(60, "f4"),
        rng.random((60, 2), "f4") * np.complex64(1j),
        np.ones(60, "i4"),
    ):
        y = A @ jax.device_put(x, place)
        assert y.device == place
        assert_near(np.asarray(y), (dense @ x).astype(y.dtype))
    assert not jax.numpy.zeros(60, device=place).any()
    ones = jax.device_put(np.ones(60, "f4"), place)
    first, second = A @ ones, A @ (2 * ones)
    assert_near(2 * np.asarray(first), np.asarray(second))
    for transform in (jax.jit, jax.jacfwd):
        with pytest.raises(NotImplementedError, match="traced"):
            transform(A.matvec)(jax.numpy.ones(60))


def test_cupy_arrays_on_the_current_stream(cupy, covariance, assert_near, rng):
    A, dense = covariance(float, cupy.asarray)
    big = cupy.asarray(rng.random((120, 4)))
    for x in (big[::-2, 1], big[:60, ::2], big[:60, 0] * 1j, cupy.arange(60)):
        assert_near((A @ x).get(), dense @ x.get())

    x = cupy.zeros(60)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
            torch.cuda._sleep(DELAY_CYCLES)
        x.fill(1)
        assert_near((A @ x).get(), dense.sum(1))


def test_cupy_solvers(cupy, covariance, rng):
    import cupyx.scipy.sparse.linalg as linalg

    A, dense = covariance()
    b = rng.random(60)
    for solve in (linalg.cg, linalg.gmres, linalg.lsmr):
        x = solve(A, cupy.asarray(b))[0].get()
        assert np.linalg.norm(dense @ x - b) <= 1e-3 * np.linalg.norm(b)
    largest = np.sort(linalg.eigsh(A, 3, return_eigenvectors=False).get())
    assert largest == pytest.approx(np.linalg.eigvalsh(dense)[-3:], rel=1e-10)


def check_solves(system, to_device, to_host, rng):
    A, dense = system
    host_b = rng.random((60, 2), dense.dtype)
    expected = np.linalg.solve(dense.astype(float), host_b)
    b = to_device(host_b)

    def is_solution(x):
        assert (type(x), x.device, x.dtype) == (type(b), b.device, b.dtype)
        return np.linalg.norm(to_host(x) - expected) <= 1e-4 * np.linalg.norm(host_b)

    x, _ = pairmat.solve(A, b)
    assert is_solution(x)
    for x0 in (x, expected):
        again, report = pairmat.solve(A, b, x0=x0)
        assert is_solution(again) and report.iterations <= 1
    assert is_solution(pairmat.Preconditioner(A, neighbours=60) @ b)
    with pytest.raises(pairmat.NotConverged) as caught:
        pairmat.solve(A, b, max_iterations=3, preconditioner="never")
    assert not is_solution(caught.value.x)


def test_torch_solves(covariance, tensor, rng):
    check_solves(covariance(float, tensor), tensor, lambda x: x.numpy(force=True), rng)


def test_jax_solves(covariance, jax, place, rng):
    check_solves(covariance("f4"), lambda b: jax.device_put(b, place), np.asarray, rng)


def test_cupy_solves(cupy, covariance, rng):
    check_solves(covariance(float, cupy.asarray), cupy.asarray, cupy.asnumpy, rng)


def test_a_solve_waits_for_a_b_on_another_stream(covariance, gpu):
    A, dense = covariance()
    b = torch.zeros(60, dtype=torch.float64, device=gpu)
    pairmat.solve(A, b + 1)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream(gpu)):
        torch.cuda._sleep(DELAY_CYCLES)
        x, _ = pairmat.solve(A, b.fill_(1))
        assert dense @ x.numpy(force=True) == pytest.approx(1)


def test_torch_differentiates_a_solve_in_b(square_wave, tensor, rng):
    A, dense = square_wave
    b = tensor(rng.random(20) + 1j).requires_grad_()
    direction = rng.random(20) + 2j
    x, _ = pairmat.solve(A, b, x0=np.ones(20))
    x.backward(tensor(direction))
    found = dense.conj().T @ b.grad.numpy(force=True)
    assert np.linalg.norm(found - direction) <= 1e-8 * np.linalg.norm(direction)
