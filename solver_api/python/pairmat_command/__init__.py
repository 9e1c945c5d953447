"""The `pairmat` command. It stands apart from the package, so that it need not import SciPy."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(Path(__file__).parents[1] / "pairmat/bin/pairmat", ["pairmat", *sys.argv[1:]])
