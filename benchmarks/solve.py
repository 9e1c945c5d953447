"""Solves. Usage: python benchmarks/solve.py [--json FILE] [SECTION...]

Needs the pairmat package, PyTorch and h5py, and PAIRMAT_SAMPLE_DIR for the real data. It takes the
GPU if there is one. Times are seconds from points on the host to the solution there, with code and
tables cached. Every convergence is checked against the kernel's formula in PyTorch.
"""

import itertools
import math
import os
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pairmat
import torch
from harness import Rows, run_sections

CACHE = Path(pairmat.describe()["cache_directory"])
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
CHECKED_PAIRS = 2e9 if DEVICE == "cuda" else 2e7
# The sweep's numbers of points, each with the share of all combinations that it takes.
SWEEP = {2_000: 1 / 4, 20_000: 1 / 4, 100_000: 1 / 20} if DEVICE == "cuda" else {4_000: 1 / 4}

# Of s = r / lengthscale. The last three are not definite, and the very last is complex.
FORMULAS: dict[str, Callable[[Any], Any]] = {
    "matern12": lambda s: (-s).exp(),
    "matern32": lambda s: (1 + math.sqrt(3) * s) * (-math.sqrt(3) * s).exp(),
    "gaussian": lambda s: (-s * s / 2).exp(),
    "sqrt(1 + r2/lengthscale^2)": lambda s: (1 + s * s).sqrt(),
    "cos(2*r/lengthscale)*exp(-r/lengthscale)": lambda s: (2 * s).cos() * (-s).exp(),
    "exp((1i - 1)*r/lengthscale)": lambda s: ((1j - 1) * s).exp(),
}


@dataclass
class System:
    kernel: str
    points: Any
    lengthscale: float
    shift: float
    rtol: float
    b: Any = None
    weights: Any = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if self.b is None:
            self.b = np.random.default_rng(2).standard_normal(len(self.points))

    def operator(self) -> pairmat.Operator:
        params = {"lengthscale": self.lengthscale}
        return pairmat.Operator(
            self.kernel, self.points, params=params, shift=self.shift, weights=self.weights
        )

    def check(self, x: Any) -> None:
        """On all rows, or on a sample of them with room for its scatter."""
        count = len(x)
        rows = torch.randperm(count)[: int(CHECKED_PAIRS / count)].to(DEVICE)
        points, x, b = (torch.from_numpy(a).to(DEVICE) for a in (self.points, x, self.b))
        charges = x if self.weights is None else x * torch.from_numpy(self.weights).to(DEVICE)
        squares = 0.0
        for part in rows.split(max(int(2e7 / count), 1)):
            r = sum((points[part, k, None] - points[:, k]) ** 2 for k in range(points.shape[1]))
            sums = FORMULAS[self.kernel](r**0.5 / self.lengthscale) @ charges
            squares += float((b[part] - sums - self.shift * x[part]).norm()) ** 2
        residual = math.sqrt(squares * count / len(rows)) / float(b.norm())
        if not residual <= self.rtol * (1.05 if len(rows) == count else 2):
            raise RuntimeError(f"{self.kernel} converged to {self.rtol}, but is at {residual}")


def timed(
    make: Callable[[], pairmat.Operator], b: Any, **options: Any
) -> tuple[float, Any, pairmat.Report]:
    """The median of up to three runs that compile nothing, or as many as fit in 0.1 s."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 0.1:
        compiled = cached_files()
        start = time.perf_counter()
        try:
            x, report = pairmat.solve(make(), b, **options)
        except pairmat.NotConverged as failure:
            x, report = failure.x, failure.report
        elapsed = time.perf_counter() - start
        times += [elapsed] * (cached_files() == compiled)
    return statistics.median_low(times), x, report


def cached_files() -> int:
    return sum(1 for _ in CACHE.rglob("*"))


def measured(system: System, **options: Any) -> dict[str, Any]:
    seconds, x, report = timed(system.operator, system.b, rtol=system.rtol, **options)
    if report.converged:
        system.check(x)
    return described(seconds, report)


def described(seconds: float, report: pairmat.Report) -> dict[str, Any]:
    inverse, stand_in = report.details["preconditioner"], report.details["stand_in"]
    row = dict(outcome=report.outcome, solver=report.solver, seconds=seconds)
    row |= dict(iterations=float(report.iterations), residual=report.residual)
    if inverse:
        row |= dict(size="{neighbours}+{landmarks}".format(**inverse))
        row |= dict(preconditioner=inverse["setup_seconds"], gb=inverse["memory_bytes"] / 1e9)
    if stand_in:
        row |= dict(stand_in="{products} x {method} {tolerance:g}".format(**stand_in))
    return row


def peak_gb(run: Callable[[], object]) -> float:
    """How far the card's free memory falls."""
    torch.cuda.empty_cache()
    least = before = torch.cuda.mem_get_info()[0]
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run)
        while not running.done():
            least = min(least, torch.cuda.mem_get_info()[0])
        running.result()
    return float(before - least) / 1e9


def sample(name: str) -> h5py.File:
    return h5py.File(Path(os.environ["PAIRMAT_SAMPLE_DIR"]) / name)


def cloud(name: str, count: int) -> Any:
    random = np.random.default_rng(1)
    if name != "clusters":
        return random.random((count, {"square": 2, "cube": 3, "cube8": 8}[name]))
    # Twenty of widths down to a thousandth, with every tenth point repeated.
    which = random.integers(20, size=count)
    widths = np.geomspace(1e-4, 0.1, 20)[which, None]
    points = random.random((20, 3))[which] + widths * random.standard_normal((count, 3))
    points[::10] = points[1::10]
    return points


def bathymetry() -> Rows:
    with sample("baja_bathymetry.h5") as file:
        points, depth = file["points"][:], file["depth"][:].astype(float)
    yield measured(System("matern32", points, 0.1, 1e-3, 1e-6, depth - depth.mean()))


def cube() -> Rows:
    yield measured(System("matern32", cloud("cube", 160_000) * 160_000 ** (1 / 3), 20, 1e-4, 1e-4))


def million() -> Rows:
    system = System("matern32", cloud("square", 1_000_000), 0.02, 1e-3, 1e-6)
    row = measured(system)
    if DEVICE == "cuda":
        row["peak_gb"] = peak_gb(lambda: pairmat.solve(system.operator(), system.b, rtol=1e-6))
    yield row


def lysozyme() -> Rows:
    with sample("lysozyme_surface.h5") as file:
        corners = file["vertices"][:][file["triangles"][:]]
    centroids = corners.mean(axis=1)
    attributes = {"corners": (corners - centroids[:, None]).reshape(-1, 9)}

    def operator() -> pairmat.Operator:
        return pairmat.Operator("single_layer", centroids, attributes=attributes)

    b = np.ones(len(centroids))
    seconds, x, report = timed(operator, b, rtol=1e-8)
    if not operator().validate(x, b, max_points=1000).error < 2e-8:
        raise RuntimeError("the CPU reference denies the solution")
    yield described(seconds, report)


def swept() -> Iterator[tuple[str, System]]:
    """The same systems each time. One in four has weights, and so is not symmetric."""
    every = itertools.product(
        SWEEP,
        FORMULAS,
        ("square", "cube", "clusters", "cube8"),
        (0.001, 0.03, 0.3, 3, 100),
        (1e-4, 1e-2, 1, 100),
    )
    random = np.random.default_rng(3)
    for count, kernel, name, lengthscale, shift in every:
        if random.random() > SWEEP[count]:
            continue
        weights = 0.5 + random.random(count) if random.random() < 1 / 4 else None
        label = f"{count} {kernel} {name} l={lengthscale:g} shift={shift:g}"
        system = System(kernel, cloud(name, count), lengthscale, shift, 1e-6, weights=weights)
        yield label + " weighted" * (weights is not None), system


def sweep() -> Rows:
    """`slowdown` is the default's time over that without a preconditioner, if that converges."""
    for label, system in swept():
        default = measured(system, max_iterations=400)
        # With more iterations than this, it would be the slower one.
        enough = min(2 * int(default["iterations"]) + 50, 400)
        plain = measured(system, preconditioner="never", max_iterations=enough)
        row = dict(system=label) | default | dict(plain=plain["outcome"])
        row |= dict(plain_iterations=plain["iterations"], plain_seconds=plain["seconds"])
        if plain["outcome"] == "converged":
            converged = default["outcome"] == "converged"
            row |= dict(slowdown=default["seconds"] / plain["seconds"] if converged else math.inf)
        yield row


if __name__ == "__main__":
    run_sections(__doc__, bathymetry, cube, million, lysozyme, sweep)
