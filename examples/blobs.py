"""The drag of a rigid sphere made of blobs, which interact by the Rotne–Prager–Yamakawa tensor."""

import argparse

import meshes
import numpy as np
import pairmat
from scipy.spatial import KDTree

# The hydrodynamic radius by the number of blobs, from RigidMultiblobsWall.
PUBLISHED = {12: 1.2625, 42: 1.1220, 162: 1.0530, 642: 1.0239, 2562: 1.0113}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--levels", type=int, default=5, help="level n has 2 + 10·4^n blobs")
parser.add_argument("--save", metavar="FILE.npz", help="for the results")
arguments = parser.parse_args()

counts, radii = [], []
for level in range(arguments.levels):
    centres = meshes.geodesic_points(level)
    spacing = KDTree(centres).query(centres, k=2)[0][:, 1].min()

    # The forces that move every blob along z at unit speed, in a fluid of unit viscosity.
    mobility = pairmat.Operator("rpy", centres, params={"radius": spacing / 2})
    forces, report = pairmat.solve(mobility, np.tile([0.0, 0.0, 1.0], len(centres)))

    counts.append(len(centres))
    radii.append(forces[2::3].sum() / (6 * np.pi))  # By Stokes's law.
    known = f" (published {PUBLISHED[len(centres)]:.4f})" if len(centres) in PUBLISHED else ""
    print(
        f"{len(centres):6} blobs: radius {radii[-1]:.5f}{known}; {report.iterations} iterations, "
        f"{report.seconds:.2f} s on {mobility.device}"
    )

if arguments.save:
    np.savez(arguments.save, counts=counts, radii=radii)
