"""One whole product through each Python array library, beside the bare call into the library.

python benchmarks/hosts/arrays.py [--precision single] [POINTS ...]
"""

import argparse
import importlib
import os
import timeit
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
import pairmat
import torch


def products(A: pairmat.Operator, x: Any) -> dict[str, Callable[[], object]]:
    """Each returns when its result is complete."""
    on_gpu = A.device != "cpu"
    tensor = torch.as_tensor(x, device=A.device)
    result = torch.empty_like(tensor)
    wait = torch.cuda.synchronize if on_gpu else lambda: None
    y = np.empty_like(x)
    core: Any = A._engine.core
    export = torch.utils.dlpack.to_dlpack
    calls: dict[str, Callable[[], object]] = {
        "bare": lambda: (core.apply(export(tensor), export(result), 0, 0), wait()),
        "PyTorch": lambda: (A @ tensor, wait()),
        "bare, host": lambda: core.apply(x, y, 0, 0),
        "NumPy": lambda: A @ x,
    }
    if on_gpu and find_spec("cupy"):
        on_cupy = importlib.import_module("cupy").asarray(x)
        calls["CuPy"] = lambda: (A @ on_cupy, wait())
    if find_spec("jax"):
        jax = importlib.import_module("jax")
        jax.config.update("jax_enable_x64", True)
        on_jax = jax.numpy.asarray(x)
        calls["JAX"] = lambda: A @ on_jax
    return calls


def main() -> None:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("points", type=int, nargs="*", default=[1000, 10_000, 30_000, 100_000])
    parser.add_argument("--precision", choices=["double", "single"], default="double")
    options = parser.parse_args()
    for count in options.points:
        values = np.random.default_rng(0).random((count, 4)).astype(options.precision)
        A = pairmat.Operator("laplace", values[:, :3])
        calls = products(A, values[:, 3].copy())
        # The hosts take turns, so that a change in the machine's speed reaches them alike.
        repeats = max(1, (300_000 if A.device != "cpu" else 10_000) // count)
        rounds = [
            [timeit.timeit(call, number=repeats) for call in calls.values()] for _ in range(5)
        ]
        best = 1e6 * np.min(rounds, axis=0) / repeats
        times = ", ".join(f"{name} {time:.1f}" for name, time in zip(calls, best, strict=True))
        print(f"{count} points on {A.device}, in microseconds: {times}")


if __name__ == "__main__":
    main()
