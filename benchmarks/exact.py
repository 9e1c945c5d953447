"""The exact product beside KeOps. Usage: python benchmarks/exact.py [--json FILE] [SECTION...]

Needs a GPU, the pairmat package, PyTorch and pykeops.
Rates are T pairs/s, and ratios are the peer's time over ours.
"""

import statistics
from typing import Any

from cases import LAPLACE, LONG_FORMULA, TABLE, clusters, cube, gaussian
from harness import Rows, run_sections
from timing import Work

N = 262_144
REALS = ["float32", "float64"]


def rate(work: Work, seconds: float) -> float:
    return work.pairs / seconds / 1e12


def beside_keops(work: Work) -> dict[str, Any]:
    ours = work.ours()
    theirs = work.keops(ours)
    return {
        "case": work.case.name,
        "real": str(work.sources.dtype),
        "n": len(work.sources),
        "rate": rate(work, ours.seconds),
        "keops": rate(work, theirs),
        "ratio": theirs / ours.seconds,
        "error": ours.error,
    }


def table() -> Rows:
    """Target: 3 times KeOps in geometric mean and 2 in each cell; with targets apart, 1.7 and 1.2.

    An expression is to be within 10% of its built-in.
    """
    rows = []
    for real in REALS:
        for case in TABLE:
            work = Work(case, cube(N, real))
            row = beside_keops(work)
            if case.vectors == 1:
                apart = Work(case, cube(N, real), cube(N, real, seed=4))
                ours = apart.ours()
                row["apart"] = rate(apart, ours.seconds)
                row["apart_ratio"] = apart.keops(ours) / ours.seconds
            if case.vectors == 1 and case.expression:
                row["expression"] = rate(work, work.ours(case.expression).seconds)
            rows.append(row)
            yield row
    yield {
        key: statistics.geometric_mean(row[key] for row in rows if key in row)
        for key in ("ratio", "apart_ratio")
    }
    for real in REALS:
        yield beside_keops(Work(LONG_FORMULA, cube(N, real)))


def sizes() -> Rows:
    """Target: 5, 5 and 3 times KeOps at 1,000, 10,000 and 30,000 points."""
    for real in REALS:
        for count in (1000, 3000, 10_000, 30_000, 100_000, 300_000, 1_000_000):
            work = Work(LAPLACE, cube(count, real))
            row = beside_keops(work)
            yield row | {"microseconds": work.pairs / row["rate"] / 1e6}


def shapes() -> Rows:
    """Target: half the large rate with 100 points on one side, and the same rate on any cloud."""
    for real in REALS:
        few, many = cube(100, real, seed=4), cube(10_000_000, real)
        for name, work in {
            "100 targets": Work(LAPLACE, many, few),
            "100 sources": Work(LAPLACE, few, many),
            "ragged": Work(LAPLACE, cube(250_007, real)),
            "clustered": Work(LAPLACE, clusters(250_007, real)),
        }.items():
            ours = work.ours()
            yield {
                "case": name,
                "real": real,
                "rate": rate(work, ours.seconds),
                "error": ours.error,
            }


def wide() -> Rows:
    """Target: 3 times KeOps, and no slower than torch.cdist."""
    for real in REALS:
        for dimension, count in ((64, 65_536), (512, 32_768)):
            work = Work(gaussian(), cube(count, real, dimension))
            row = beside_keops(work)
            cdist = rate(work, work.cdist(work.ours()))
            yield row | {"dimension": dimension, "cdist_ratio": row["rate"] / cdist}


def host() -> Rows:
    """Target: host vectors within 10% of device vectors."""
    for real in REALS:
        work = Work(LAPLACE, cube(100_000, real))
        slowdown = work.ours(vectors_on="cpu").seconds / work.ours().seconds
        yield {"real": real, "host_over_device": slowdown}


def cpu() -> Rows:
    """Target: 10 times KeOps in geometric mean."""
    rows = [
        beside_keops(Work(case, cube(50_000, real), device="cpu"))
        for real in REALS
        for case in (LAPLACE, gaussian())
    ]
    yield from rows
    yield {"ratio": statistics.geometric_mean(row["ratio"] for row in rows)}


if __name__ == "__main__":
    run_sections(__doc__, table, sizes, shapes, wide, host, cpu)
