import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def build():
    return Path(os.environ.get("PAIRMAT_BUILD_DIR", ROOT / "build"))


@pytest.fixture
def run(tmp_path):
    """Runs a command in the test's own folder and returns all that it printed."""

    def command(*words, fails=False, **environment):
        done = subprocess.run(
            [str(word) for word in words],
            cwd=tmp_path,
            env=os.environ | {name: str(value) for name, value in environment.items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=1200,
        )
        assert (done.returncode != 0) == fails, done.stdout
        return done.stdout

    return command


@pytest.fixture
def main_job(run):
    """Generates a cloud, applies a kernel and validates the product, with an empty cache."""

    def job(program):
        kernel = ["--kernel", "exp(-r)/r"]
        run(program, "generate", "cube", "-n", 500, "-o", "cloud.h5")
        run(program, "apply", "cloud.h5", "-o", "y.h5", *kernel, PAIRMAT_CACHE_DIR="cache")
        run(program, "validate", "cloud.h5", *kernel, PAIRMAT_CACHE_DIR="cache")
        run(sys.executable, "-c", "import h5py; assert h5py.File('y.h5')['y'][:].all()")

    return job


@pytest.fixture
def consumer(run, tmp_path):
    """Builds and runs a CMake project that uses pairmat from C++ and from Fortran."""

    def use(*options):
        shutil.copytree(ROOT / "tests/hosts/consumer", tmp_path / "consumer")
        shutil.copy(ROOT / "examples/fortran_cg.f90", tmp_path / "consumer")
        run("cmake", "-S", "consumer", "-B", "out", "-G", "Ninja", *options)
        run("cmake", "--build", "out", "--parallel", os.cpu_count())
        run("out/app")
        assert "2000 unknowns" in run("out/fortran_app")

    return use
