"""Draws docs/drift.png. Usage: python benchmarks/plot_drift.py ROWS, after nbody > ROWS."""

import sys
from pathlib import Path

from matplotlib.figure import Figure

heading, *lines = Path(sys.argv[1]).read_text().splitlines()
rows = [line.split() for line in lines if not line.startswith("#")]
times, drifts, methods = zip(*rows, strict=True)
title = f"Plummer sphere, {heading.removeprefix('# ')}, {' and '.join(sorted(set(methods)))}"
figure = Figure(figsize=(7, 3.6), layout="constrained")
axes = figure.subplots()
axes.plot([float(time) for time in times], [float(drift) for drift in drifts])
axes.set(xlabel="Time, with G = M = a = 1", ylabel="Relative energy drift")
axes.set_title(title, fontsize="medium")
axes.grid(alpha=0.3)
figure.savefig(Path(__file__).resolve().parents[1] / "docs/drift.png", dpi=110)
