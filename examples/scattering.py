"""The echo of a sound-soft sphere, by boundary elements with a kernel from a file."""

import argparse
from pathlib import Path

import meshes
import numpy as np
import pairmat

RADIUS, SOUND_SPEED = 0.01, 1477.4  # m, m/s
PUBLISHED = {12: -42.29, 38: -45.00, 120: -45.85, 400: -46.00}  # dB by kHz, from Jech et al. 2015.

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--level", type=int, default=5, help="for 20·4^level triangles")
parser.add_argument("--khz", type=float, nargs="+", default=list(PUBLISHED))
parser.add_argument("--save", metavar="FILE.npz", help="for the results")
arguments = parser.parse_args()

triangles = RADIUS * meshes.sphere(arguments.level)
z = triangles.mean(1)[:, 2]
areas = meshes.area_vectors(triangles)

strengths = []
for khz in arguments.khz:
    # The scattered wave is a double layer less i·coupling times a single layer. Unlike either
    # alone, that has a unique density at every frequency. On the surface it cancels exp(ikz).
    k = 2 * np.pi * 1000 * khz / SOUND_SPEED
    coupling = max(k, 1 / RADIUS)
    A = pairmat.Operator(
        Path(__file__).parent / "kernels/combined_field.hpp",
        **meshes.as_sources(triangles),
        params={"k": k, "coupling": coupling},
        shift=0.5,
    )
    density, report = pairmat.solve(A, -np.exp(1j * k * z), rtol=1e-5)

    # Far back along -z, the scattered wave is amplitude·exp(ikr)/r.
    weights = 1j * (k * areas[:, 2] - coupling * np.linalg.norm(areas, axis=1))
    amplitude = np.sum(weights * np.exp(1j * k * z) * density) / (4 * np.pi)
    strengths.append(20 * np.log10(abs(amplitude)))
    known = f" (published {PUBLISHED[khz]:.2f})" if khz in PUBLISHED else ""
    print(
        f"{khz:5g} kHz: {strengths[-1]:.3f} dB{known}; {report.iterations} iterations, "
        f"{report.seconds:.2f} s on {A.device}"
    )

if arguments.save:
    np.savez(arguments.save, khz=arguments.khz, strengths=strengths, count=len(z))
