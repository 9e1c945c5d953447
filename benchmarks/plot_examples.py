"""Draws the pictures of docs/examples.md. Usage: python benchmarks/plot_examples.py FOLDER,
after examples/NAME.py --save FOLDER/NAME.npz for each of the four."""

import io
import sys
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from PIL import Image
from scipy.special import spherical_jn, spherical_yn


def kriging(figure: Figure, found: Any) -> None:
    figure.set_size_inches(10.5, 3.5)
    tests = len(found["errors"])
    pixels = found["wanted"][tests:]
    side = round(np.sqrt(len(pixels)))
    extent = np.column_stack([pixels.min(0), pixels.max(0)]).ravel()
    *maps, errors = figure.subplots(1, 3, width_ratios=[1, 1, 0.8])
    estimate = found["estimate"][tests:].reshape(side, side)
    deviation = found["deviation"][tests:].reshape(side, side)
    # Far from any sounding, as on land, the estimate is only the mean.
    estimate[deviation > 0.7 * found["prior"]] = np.nan
    pictures = [
        ("Kriged depth (m)", estimate, dict(cmap="viridis", vmin=-4500, vmax=0), "both"),
        ("Standard deviation (m)", deviation, dict(cmap="magma", vmax=found["prior"]), "max"),
    ]
    for axes, (title, values, colours, ends) in zip(maps, pictures, strict=True):
        image = axes.imshow(values, origin="lower", extent=extent, **colours)
        figure.colorbar(image, shrink=0.8, extend=ends)
        axes.set(title=title, xlabel="Longitude", ylabel="Latitude")
    scores = np.linspace(-6, 6, 97)
    errors.hist(found["errors"] / found["expected"], scores, density=True, label="Held out")
    errors.plot(scores, np.exp(-(scores**2) / 2) / np.sqrt(2 * np.pi), label="The model")
    errors.set(title="Errors, in deviations", yscale="log", ylim=(3e-4, 30))
    errors.legend(loc="upper left")


def capacitance(figure: Figure, found: Any) -> None:
    face, errors = figure.subplots(1, 2)
    on_top = np.all(found["triangles"][:, :, 2] == 1, axis=1)
    x, y = found["triangles"][on_top, :, :2].reshape(-1, 2).T
    corners = np.arange(len(x)).reshape(-1, 3)
    norm = Normalize(vmax=4)
    image = face.tripcolor(x, y, corners, found["density"][on_top], norm=norm, edgecolors="k")
    image.set(linewidth=0.15, antialiased=True)
    figure.colorbar(image, extend="max")
    face.set(title="Charge density on a face", aspect=1, xlim=(0, 1), ylim=(0, 1))
    errors.loglog(12 * found["cuts"] ** 2, abs(found["errors"]), "o-")
    errors.set(title="Error of the capacitance", xlabel="Triangles")
    errors.grid(alpha=0.3)


def scattering(figure: Figure, found: Any) -> None:
    khz = np.geomspace(8, 500, 300)
    ka = 2 * np.pi * 1000 * khz / 1477.4 * 0.01
    n = np.arange(45)[:, None]
    j, y = spherical_jn(n, ka), spherical_yn(n, ka)
    amplitude = 0.01 / ka * abs(np.sum((-1) ** n * (2 * n + 1) * j / (j + 1j * y), axis=0))
    axes = figure.subplots()
    axes.semilogx(khz, 20 * np.log10(amplitude), label="The exact series")
    axes.plot(found["khz"], found["strengths"], "o", label=f"{found['count']:,} triangles")
    axes.set(xlabel="Frequency (kHz)", ylabel="Target strength (dB)")
    axes.legend()
    axes.grid(alpha=0.3)


def blobs(figure: Figure, found: Any) -> None:
    published = np.array([1.2625, 1.1220, 1.0530, 1.0239, 1.0113])
    axes = figure.subplots()
    axes.loglog(found["counts"], found["radii"] - 1, ".-", label="pairmat")
    axes.plot(found["counts"][:5], published - 1, "o", mfc="none", ms=10, label="Published")
    axes.set(xlabel="Blobs on the unit sphere", ylabel="Hydrodynamic radius − 1")
    axes.legend()
    axes.grid(alpha=0.3)


for draw in (kriging, capacitance, scattering, blobs):
    figure = Figure(figsize=(7, 3.2), layout="constrained")
    draw(figure, np.load(Path(sys.argv[1]) / f"{draw.__name__}.npz"))
    figure.savefig(buffer := io.BytesIO(), dpi=100)
    # A palette makes the file a third of the size.
    picture = Image.open(buffer).convert("RGB").quantize()
    picture.save(Path(__file__).resolve().parents[1] / f"docs/{draw.__name__}.png", optimize=True)
