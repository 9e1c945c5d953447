"""Whole programs of each host: the same solution from all, and PETSc through options alone."""

import os
from pathlib import Path

import h5py
import numpy as np
import pairmat
import pytest
import scipy.sparse.linalg
from scipy.spatial.distance import cdist

MPI = Path(__file__).parents[2] / "scripts/mpi-local"
SUBUNIT = 16_090 // 5  # The protein has five alike.
VEC_CLASSID = 1211214
MATERN = ["-mat_pairmat_kernel", "matern32", "-mat_pairmat_parameters", "lengthscale=1.5"]


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    """The file, points, right-hand side and SciPy's solution of a protein, or of a random cloud."""
    if "PAIRMAT_SAMPLE_DIR" in os.environ:
        with h5py.File(Path(os.environ["PAIRMAT_SAMPLE_DIR"]) / "achbp_protein.h5") as file:
            points, b = file["points"][:SUBUNIT], file["x"][:SUBUNIT]
    else:
        values = np.random.default_rng(1).random((1000, 4))
        points, b = 20 * values[:, :3], values[:, 3]
    path = tmp_path_factory.mktemp("cloud") / "cloud.h5"
    with h5py.File(path, "w") as file:
        file["points"] = points
    A = pairmat.Operator("matern32", points, params={"lengthscale": 1.5}, shift=1)
    x = scipy.sparse.linalg.cg(A, b, rtol=1e-10)[0]
    s = np.sqrt(3) * cdist(points[::50], points) / 1.5
    residual = ((1 + s) * np.exp(-s)) @ x + x[::50] - b[::50]
    assert np.linalg.norm(residual) <= 1e-10 * np.linalg.norm(b)
    return path, points, b, x


def assert_same(x, system):
    # Each residual is below 1e-10 |b|, and with a shift of 1 no eigenvalue is below 1.
    _, _, b, expected = system
    assert np.linalg.norm(x - expected) <= 2e-10 * np.linalg.norm(b)


@pytest.fixture
def petsc(build, run):
    def solve(ranks, *options, fails=False):
        plugin = ["-dll_append", build / "lib/libpairmat_petsc.so", "-mat_type", "pairmat"]
        return run(MPI, ranks, build / "examples/petsc_solve", *plugin, *options, fails=fails)

    return solve


@pytest.mark.parametrize("program", ["eigen_cg", "c_cg", "fortran_cg"])
def test_compiled_hosts(program, system, build, run, tmp_path):
    _, points, b, _ = system
    np.savetxt(tmp_path / "in.txt", np.c_[points, b], header=str(len(b)), comments="")
    run(build / "examples" / program, "in.txt", "out.txt")
    assert_same(np.loadtxt(tmp_path / "out.txt"), system)


@pytest.mark.parametrize(
    ("ranks", "preconditioner"), [(1, "jacobi"), (2, "jacobi"), (3, "jacobi"), (2, "pairmat")]
)
def test_petsc(ranks, preconditioner, system, petsc, tmp_path):
    path, _, b, _ = system
    header = np.array([VEC_CLASSID, len(b)], ">i4")
    (tmp_path / "b.bin").write_bytes(header.tobytes() + b.astype(">f8").tobytes())
    report = petsc(
        ranks,
        *[*MATERN, "-mat_pairmat_points", f"{path}:/points", "-mat_pairmat_shift", 1],
        *["-b", "b.bin", "-ksp_type", "cg", "-pc_type", preconditioner, "-ksp_rtol", 1e-10],
        *["-ksp_norm_type", "unpreconditioned"],
        *["-ksp_view_solution", "binary:x.bin", "-ksp_view"],
    )
    assert report.count('kernel "matern32"') == ranks
    assert_same(np.fromfile(tmp_path / "x.bin", ">f8", offset=8), system)


def test_the_command_line(system, build, run, tmp_path):
    path, _, b, _ = system
    with h5py.File(tmp_path / "b.h5", "w") as file:
        file["b"] = b
    model = ["-k", "matern32", "-p", "lengthscale=1.5", "--shift", 1, "--b", "b.h5:/b"]
    run(build / "bin/pairmat", "solve", path, "-o", "x.h5", *model, "--rtol", 1e-10)
    with h5py.File(tmp_path / "x.h5") as file:
        assert file.attrs["converged"] and len(file["history"]) == file.attrs["iterations"]
        assert_same(file["x"][:], system)


def test_cupy(system):
    cupy = pytest.importorskip("cupy", reason="CuPy needs a GPU, so it is not installed for you")
    from cupyx.scipy.sparse.linalg import cg

    _, points, b, _ = system
    A = pairmat.Operator("matern32", cupy.asarray(points), params={"lengthscale": 1.5}, shift=1)
    assert_same(cg(A, cupy.asarray(b), rtol=1e-10)[0].get(), system)


@pytest.fixture
def small_file(tmp_path):
    with h5py.File(tmp_path / "a: b.h5", "w") as file:
        file["group/line"] = np.array([0, 1, 3], ">i2")
        file["charge"] = np.array([[1], [2], [4]], "f4")
        file["wide"] = np.zeros((3, 10))
        file["text"] = "words"
    (tmp_path / "plain.txt").write_text("0 1 3\n")


def test_petsc4py_with_every_kind_of_input(build, run, small_file):
    # Debian's petsc4py belongs to the system's Python.
    script = """
import sys, petsc4py
petsc4py.init(sys.argv)
from petsc4py import PETSc
A = PETSc.Mat().create()
A.setFromOptions()
A.setUp()
x, y = A.createVecs()
x.set(1)
A.mult(x, y)
assert abs(y.sum() - 2 * (1 * 4 + 4 * 3 + 16 * 5) - 7 * 7) < 1e-12, y.sum()
"""
    run(
        *[MPI, 2, "/usr/bin/python3", "-c", script],
        *["-dll_append", build / "lib/libpairmat_petsc.so", "-mat_type", "pairmat"],
        *["-mat_pairmat_kernel", "k * q.charge * r", "-mat_pairmat_parameters", "k=2"],
        *["-mat_pairmat_points", "a: b.h5:/group/line", "-mat_pairmat_at_zero", "7"],
        *["-mat_pairmat_attributes", "charge=a: b.h5:/charge"],
        *["-mat_pairmat_weights", "a: b.h5:charge"],
        PYTHONPATH="/usr/lib/petscdir/petsc-real/lib/python3/dist-packages",
    )


@pytest.mark.parametrize(
    ("points", "words"),
    [
        ("missing.h5:/points", "no file missing.h5"),
        ("plain.txt:/points", "not an HDF5 file"),
        ("a: b.h5:/no/points", "no dataset /no/points"),
        ("a: b.h5:/text", "real numbers"),
        ("a: b.h5:/wide", "in each column"),
        ("plain.txt", "FILE:PATH"),
    ],
)
def test_petsc_names_a_bad_file(points, words, petsc, small_file):
    assert words in petsc(2, *MATERN, "-mat_pairmat_points", points, fails=True)
