"""The `pairmat` command: hands the process over to the program in the wheel."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "bin" / "pairmat", ["pairmat", *sys.argv[1:]])


if __name__ == "__main__":
    main()
