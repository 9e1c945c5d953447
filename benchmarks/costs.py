"""Set-up time, memory and accuracy at scale. Usage: python benchmarks/costs.py

Needs a GPU, the pairmat package and PyTorch.
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time

import pairmat
import torch
from cases import LAPLACE, Case, checked_error, cube, gaussian, matern


def first_result(count: int) -> float:
    """Milliseconds from creating an operator to its first result on the host."""
    case = matern()
    points, x = cube(count, "float64"), case.vector(count, "float64")
    start = time.perf_counter()
    A = pairmat.Operator(case.kernel, points, params=case.parameters)
    y = A @ x
    elapsed = time.perf_counter() - start
    checked_error(A, x, y)
    return 1e3 * elapsed


def start_up() -> None:
    """Target: 2 s with an empty cache, and 20 ms with a warm one and a live context."""
    with tempfile.TemporaryDirectory() as cache:
        for state in ("empty", "warm"):
            print(f"{state} cache:", end=" ", flush=True)
            environment = os.environ | {"PAIRMAT_CACHE_DIR": cache, "CUDA_CACHE_DISABLE": "1"}
            subprocess.run([sys.executable, __file__, "child"], env=environment, check=True)


def at_scale(case: Case, real: str, count: int) -> None:
    """Target: errors of 1e-13 and 1e-5, and 256 bytes a point beyond 256 MB."""
    points, x = cube(count, real), case.vector(count, real)
    free = torch.cuda.mem_get_info()[0]
    start = time.perf_counter()
    A = pairmat.Operator(case.kernel, points, params=case.parameters)
    created = time.perf_counter() - start
    y = A @ x
    report = A.describe()
    # Blocks that an earlier operator left behind do not show in what is free.
    held = max(free - torch.cuda.mem_get_info()[0], report["memory_bytes"])
    print(
        f"{case.name} {real} N={count}: created in {created:.1f} s,",
        f"product {report['last_apply']['compute_seconds']:.1f} s,",
        f"{held / count:.0f} bytes a point in all, error {checked_error(A, x, y):.1e}",
    )


def main() -> None:
    torch.zeros(1, device="cuda")
    if sys.argv[1:] == ["child"]:
        times = (f"N={n} {first_result(n):.1f} ms" for n in (20_000, 20_000, 100_000, 100_000))
        print(*times, sep=", ")
        return
    start_up()
    at_scale(LAPLACE, "float64", 10_000_000)
    for case, real in itertools.product((gaussian(), matern()), ("float32", "float64")):
        at_scale(case, real, 4_000_000)
    at_scale(LAPLACE, "float32", 4_000_000)


if __name__ == "__main__":
    main()
