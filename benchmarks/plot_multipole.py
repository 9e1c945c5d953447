"""Draws docs/multipole.png. Usage: python benchmarks/plot_multipole.py ROWS, from multipole.py."""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

# Milliseconds of DMK's GPU branch at 8318408 on one H100, without transfers, at errors up to these.
DMK_ERRORS = (1e-3, 1e-6, 1e-9)
DMK = {"cube": (2.2, 9.8, 24), "sphere": (2.1, 11.5, 36), "plummer": (3.7, 16, 47)}

rows = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
figure = Figure(figsize=(9, 3.6), layout="constrained")
by_size, by_error = figure.subplots(1, 2)
for k, tolerance in enumerate(DMK_ERRORS[:2]):
    curve = [row for row in rows if row["section"] == "sizes" and row["tolerance"] == tolerance]
    counts, times = [row["n"] for row in curve], [row["ms"] for row in curve]
    by_size.loglog(counts, times, f"C{k}.-", label=f"pairmat, {tolerance:.0e}")
    by_size.loglog(1e6, DMK["cube"][k], f"C{k}x", label=f"DMK, {tolerance:.0e}")
for k, (name, peer) in enumerate(DMK.items()):
    curve = [row for row in rows if row["section"] == "table" and row["cloud"] == name]
    errors, times = [row["error"] for row in curve], [row["ms"] for row in curve]
    by_error.loglog(errors, times, f"C{k}.-", label=f"pairmat, {name}")
    by_error.loglog(DMK_ERRORS, peer, f"C{k}x--", label=f"DMK, {name}")
by_size.set(xlabel="Points in a cube", ylabel="Milliseconds for a product with 1/r")
by_error.set(xlabel="Relative error, at a million points")
by_error.invert_xaxis()
for axes in (by_size, by_error):
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small")
figure.savefig(Path(__file__).resolve().parents[1] / "docs/multipole.png", dpi=110)
