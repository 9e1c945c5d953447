"""Ways to install that build the committed tree again, and then do without it."""

import os
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.skipif(
    not os.environ.get("PAIRMAT_TEST_FROM_SOURCE"),
    reason="each builds the library again; set PAIRMAT_TEST_FROM_SOURCE=1",
)

SOLVE = """
import h5py, pairmat, scipy.sparse.linalg
assert "site-packages" in pairmat.__file__
with h5py.File("cloud.h5") as file:
    A = pairmat.Operator("matern32", file["points"], params={"lengthscale": 0.3}, shift=1)
    assert scipy.sparse.linalg.cg(A, file["x"][:])[1] == 0 and A.validate()
"""


@pytest.fixture
def clone(run, tmp_path):
    run("git", "clone", "--quiet", ROOT, "clone")
    return tmp_path / "clone"


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_pip(way, clone, run, main_job, tmp_path):
    run(sys.executable, "-m", "venv", "venv")
    source = f"git+file://{clone}"
    if way == "wheel":
        run("venv/bin/pip", "wheel", "--no-deps", clone)
        [source] = tmp_path.glob("pairmat-*.whl")
    run("venv/bin/pip", "install", "--no-compile", source, "h5py")
    shutil.rmtree(clone)
    main_job("venv/bin/pairmat")
    run("venv/bin/python", "-c", SOLVE, PYTHONPATH="")


def test_fetch_content(clone, consumer):
    consumer(f"-DPAIRMAT_URL=file://{clone}", "-DPAIRMAT_CLI=OFF", "-DCMAKE_BUILD_TYPE=Release")
