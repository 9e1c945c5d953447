"""Times a batch against the larger of its summed products and its bare I/O.

    python3 benchmarks/files/batch.py [--files 200] [--points 100000] [--device cuda]

Bare I/O reads every input, and writes, flushes and renames a file of each result's size. Start-up
is the time of a run on one tiny file: it loads the driver and makes the context. The status is 1 if
the target is missed.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET = 1.2


def pairmat(program: Path, *words: object) -> tuple[float, str]:
    """Returns the seconds that the command took, and what it printed."""
    start = time.perf_counter()
    run = subprocess.run([program, *map(str, words)], capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if run.returncode != 0:
        sys.exit(run.stderr)
    return seconds, run.stdout


def bare_io(inputs: Path, results: Path, copies: Path) -> float:
    result = next(results.iterdir()).read_bytes()
    copies.mkdir()
    start = time.perf_counter()
    for file in inputs.iterdir():
        file.read_bytes()
        with open(copies / "partial", "wb") as copy:
            copy.write(result)
            copy.flush()
            os.fsync(copy.fileno())
        (copies / "partial").rename(copies / file.name)
    seconds = time.perf_counter() - start
    shutil.rmtree(copies)
    return seconds


def measure(arguments: argparse.Namespace, folder: Path) -> bool:
    program, inputs, results = arguments.program, folder / "in", folder / "out"
    inputs.mkdir()
    for seed in range(arguments.files):
        file = inputs / f"{seed}.h5"
        pairmat(program, "generate", "-n", arguments.points, "--seed", seed, "-o", file)
    pairmat(program, "generate", "-n", 100, "-o", folder / "tiny.h5")
    options = ["--kernel", arguments.kernel, "--device", arguments.device, "--json"]
    for file in (inputs / "0.h5", folder / "tiny.h5"):  # Fills the cache of compiled code.
        pairmat(program, "apply", file, "-o", folder / "y.h5", "--overwrite", *options)

    rounds = []
    for _ in range(arguments.repeats):
        tiny = ["apply", folder / "tiny.h5", "-o", folder / "y.h5", "--overwrite"]
        start_up, _output = pairmat(program, *tiny, *options)
        whole, output = pairmat(program, "apply", inputs, "-o", results, *options)
        reports = [json.loads(line) for line in output.splitlines()]
        products = sum(report["apply_seconds"] for report in reports)
        set_ups = sum(report["setup_seconds"] for report in reports)
        io = bare_io(inputs, results, folder / "copies")
        rounds.append((whole, start_up, products, set_ups, io))
        shutil.rmtree(results)
    whole, start_up, products, set_ups, io = map(statistics.median, zip(*rounds, strict=True))

    floor = max(products, io)
    print(f"{arguments.files} files of {arguments.points} points on {reports[0]['device_name']}")
    print(f"batch {whole:.3f} s, of which start-up {start_up:.3f} s")
    print(f"products {products:.3f} s, bare I/O {io:.3f} s, set-ups (overlapped) {set_ups:.3f} s")
    print(f"ratio {whole / floor:.2f} (target {TARGET})")
    print(f"ratio without start-up {(whole - start_up) / floor:.2f}")
    return bool(whole / floor <= TARGET)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/bin/pairmat"))
    parser.add_argument("--files", type=int, default=200)
    parser.add_argument("--points", type=int, default=100_000)
    parser.add_argument("--kernel", default="laplace")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--repeats", type=int, default=3)
    with tempfile.TemporaryDirectory() as folder:
        return 0 if measure(parser.parse_args(), Path(folder)) else 1


if __name__ == "__main__":
    sys.exit(main())
