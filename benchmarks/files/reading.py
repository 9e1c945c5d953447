"""Times the reading of 10,000,000 points from a cached file, beside h5py.

    python3 benchmarks/files/reading.py

Both end with one (N, 3) array in the machine's byte order. Each time is the median of five.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np


def write(file: Path, datasets: dict[str, Any], **storage: Any) -> None:
    with h5py.File(file, "w") as root:
        for name, values in datasets.items():
            root.create_dataset(name, data=values, **storage)


def time_h5py(file: Path, read: Callable[[Any], Any]) -> float:
    start = time.perf_counter()
    with h5py.File(file) as root:
        points = read(root)
    seconds = time.perf_counter() - start
    assert points.shape[1] == 3
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/benchmarks/read_points")
    parser.add_argument("--points", type=int, default=10_000_000)
    arguments = parser.parse_args()
    points = np.random.default_rng(0).random((arguments.points, 3))

    def whole(root: Any) -> Any:
        return root["points"][...]

    def transposed(root: Any) -> Any:
        return np.ascontiguousarray(whole(root).T)

    def columns(root: Any) -> Any:
        return np.column_stack([root[name][...] for name in "xyz"])

    cases: list[tuple[str, dict[str, Any], dict[str, Any], Callable[[Any], Any]]] = [
        ("(N, 3) double", {"points": points}, {}, whole),
        ("(N, 3) single", {"points": points.astype("f4")}, {}, whole),
        ("(N, 3) gzip", {"points": points}, {"compression": 1, "shuffle": True}, whole),
        ("(3, N)", {"points": points.T}, {}, transposed),
        ("x, y, z", dict(zip("xyz", points.T, strict=True)), {}, columns),
    ]
    print(f"{'':16}{'pairmat':>10}{'h5py':>10}{'peak/data':>11}")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "points.h5"
        for name, datasets, storage, read in cases:
            write(file, datasets, **storage)
            ours, theirs = [], []
            for _ in range(5):
                output = subprocess.check_output([arguments.program, file], text=True)
                seconds, data_bytes, peak_kilobytes = map(float, output.split())
                ours.append(seconds)
                theirs.append(time_h5py(file, read))
            times = "".join(f"{statistics.median(runs):9.3f}s" for runs in (ours, theirs))
            print(f"{name:16}{times}{1024 * peak_kilobytes / data_bytes:11.2f}")


if __name__ == "__main__":
    main()
