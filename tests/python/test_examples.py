"""The worked examples, at small sizes."""

import os
import runpy
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import spherical_jn, spherical_yn

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def example(monkeypatch, tmp_path):
    """Runs one as a program, and returns what it saved."""

    def run(name, *words):
        saved = tmp_path / "results.npz"
        monkeypatch.syspath_prepend(EXAMPLES)
        monkeypatch.setattr(sys, "argv", [name, *map(str, words), "--save", str(saved)])
        runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        return np.load(saved)

    return run


def test_the_blobs_have_their_published_radii(example):
    found = example("blobs")
    assert list(found["counts"]) == [12, 42, 162, 642, 2562]
    assert found["radii"] == pytest.approx([1.2625, 1.1220, 1.0530, 1.0239, 1.0113], abs=1e-4)


def test_the_capacitance_converges_to_its_published_value(example):
    coarse, fine = example("capacitance", "--cuts", 4, 8)["errors"]
    assert abs(fine) < 5e-4
    assert abs(fine + (fine - coarse) / 7) < 1e-4  # The error falls with the cube of the cuts.


def test_the_echo_has_its_published_strength_and_survives_an_inner_resonance(example):
    resonance = 1477.4 / (2 * 0.01) / 1000  # ka = π, where a single layer alone fails.
    n = np.arange(30)
    j, y = spherical_jn(n, np.pi), spherical_yn(n, np.pi)
    series = 0.01 / np.pi * abs(np.sum((-1) ** n * (2 * n + 1) * j / (j + 1j * y)))
    found = example("scattering", "--level", 2, "--khz", 12, 38, resonance)["strengths"]
    assert found == pytest.approx([-42.29, -45.00, 20 * np.log10(series)], abs=0.05)


@pytest.fixture
def soundings(rng):
    """Every 50th of the real ones if they are at hand, or else some of a made-up sea floor."""
    if "PAIRMAT_SAMPLE_DIR" in os.environ:
        with h5py.File(Path(os.environ["PAIRMAT_SAMPLE_DIR"]) / "baja_bathymetry.h5") as file:
            return file["points"][::50], file["depth"][::50].astype(float)
    points = 10 * rng.random((1600, 2))
    return points, 1000 * np.sin(points).sum(1) - 3000


def test_the_map_and_its_deviation_are_those_of_dense_kriging(example, soundings, tmp_path):
    points, depth = soundings
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["points"], file["depth"] = points, depth
    draws = 32
    options = ["--lengthscale", 0.5, "--pixels", 20, "--draws", draws]
    found = example("kriging", tmp_path / "in.h5", *options)

    def covariance(p, q):
        s = np.sqrt(3) * cdist(p, q) / 0.5
        return (1 + s) * np.exp(-s)

    held_out = found["held_out"]
    known, mean = points[~held_out], depth[~held_out].mean()
    b = depth[~held_out] - mean
    inverse = np.linalg.inv(covariance(known, known) + 1e-3 * np.eye(len(known)))
    across = covariance(found["wanted"], known)
    estimate = mean + across @ inverse @ b
    assert found["estimate"] == pytest.approx(estimate, abs=0.1)
    assert found["errors"] == pytest.approx(estimate[: held_out.sum()] - depth[held_out], abs=0.1)

    variance = b @ inverse @ b / len(b) * (1 - np.sum(across @ inverse * across, axis=1))
    ratios = found["deviation"] ** 2 / variance
    assert ratios.mean() == pytest.approx(1, abs=0.06)
    assert ratios.std() == pytest.approx(np.sqrt(2 / draws), rel=0.2)
