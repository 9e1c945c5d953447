"""The capacitance of the unit cube, by boundary elements on a mesh graded towards the edges."""

import argparse
import time

import meshes
import numpy as np
import pairmat

PUBLISHED = 0.66067815409957  # C/(4πε₀), from Helsing and Perfekt 2013.

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--cuts", type=int, nargs="+", default=[4, 8, 16, 32], help="along an edge")
parser.add_argument("--tolerance", type=float, help="of a product, which many panels need")
parser.add_argument("--save", metavar="FILE.npz", help="for the results")
arguments = parser.parse_args()

capacitances = []
for cuts in arguments.cuts:
    # The density grows like distance^(-1/3) at an edge, so the panels shrink towards it.
    s = np.linspace(0, 1, cuts + 1)
    triangles = meshes.cube(s**3 / (s**3 + (1 - s) ** 3))

    start = time.perf_counter()
    A = pairmat.Operator(
        "single_layer", **meshes.as_sources(triangles), tolerance=arguments.tolerance
    )
    density, report = pairmat.solve(A, np.ones(len(triangles)))

    charge = density @ np.linalg.norm(meshes.area_vectors(triangles), axis=1)
    capacitances.append(charge / (4 * np.pi))
    print(
        f"{len(triangles):6} triangles: {capacitances[-1]:.7f}, off by "
        f"{capacitances[-1] - PUBLISHED:+.1e}; {report.iterations} iterations, "
        f"{time.perf_counter() - start:.2f} s on {A.device}, {A.describe()['method']}"
    )

if arguments.save:
    results = dict(cuts=arguments.cuts, errors=np.array(capacitances) - PUBLISHED)
    np.savez(arguments.save, triangles=triangles, density=density, **results)
