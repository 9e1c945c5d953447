"""Draws docs/rates.png. Usage: python benchmarks/plot_rates.py ROWS, after exact.py --json ROWS."""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

rows = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
figure = Figure(figsize=(7, 3.6), layout="constrained")
axes = figure.subplots()
for real, precision, style in (("float32", "single", "-"), ("float64", "double", "--")):
    curve = [row for row in rows if row["section"] == "sizes" and row["real"] == real]
    for key, name, colour in (("rate", "pairmat", "C0"), ("keops", "KeOps", "C1")):
        counts, rates = [row["n"] for row in curve], [row[key] for row in curve]
        axes.semilogx(counts, rates, style, color=colour, marker=".", label=f"{name}, {precision}")
axes.set(xlabel="Points", ylabel="10¹² pairs a second", title="Laplace kernel, whole calls")
axes.set_ylim(bottom=0)
axes.grid(alpha=0.3)
axes.legend()
figure.savefig(Path(__file__).resolve().parents[1] / "docs/rates.png", dpi=110)
