"""Compares the peak memory of a batch of 2,000 files with that of one of 200.

python3 benchmarks/files/memory.py [--points 2000] [--device cpu]
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def peak_megabytes(command: list[str]) -> float:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[1]} failed")
    return usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/bin/pairmat")
    parser.add_argument("--points", default="2000")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cloud, inputs = folder / "cloud.h5", folder / "in"
        peak_megabytes([arguments.program, "generate", "-n", arguments.points, "-o", str(cloud)])
        inputs.mkdir()
        for files in (1, 200, 2000):  # The first fills the cache of compiled code.
            for number in range(files):
                shutil.copyfile(cloud, inputs / f"{number}.h5")
            command = [arguments.program, "apply", str(inputs), "-o", str(folder / str(files))]
            peak = peak_megabytes([*command, "--kernel", "laplace", "--device", arguments.device])
            if files > 1:
                print(f"{files} files: {peak:.1f} MB")


if __name__ == "__main__":
    main()
