"""A map of the sea floor from ship soundings, with its standard deviation, by simple kriging."""

import argparse
from typing import Any

import h5py
import numpy as np
import pairmat

WAVES = 20_000

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file", help="with /points (longitude, latitude) and /depth")
parser.add_argument("--lengthscale", type=float, default=0.1, help="in degrees")
parser.add_argument("--noise", type=float, default=1e-3, help="as a share of the prior's variance")
parser.add_argument("--pixels", type=int, default=400, help="along each side of the map")
parser.add_argument("--draws", type=int, default=128, help="for the standard deviation")
parser.add_argument("--save", metavar="FILE.npz", help="for the results")
arguments = parser.parse_args()

rng = np.random.default_rng(0)
with h5py.File(arguments.file) as file:
    points, depth = file["points"][:], file["depth"][:]
held_out = rng.random(len(points)) < 0.1
known, mean = points[~held_out], depth[~held_out].mean()
sides = np.linspace(points.min(0), points.max(0), arguments.pixels).T
wanted = np.vstack([points[held_out], np.stack(np.meshgrid(*sides), axis=-1).reshape(-1, 2)])

# The exact variance takes a solve for each pixel. Instead, draw sea floors from the prior, krige
# them from the same positions, and measure the errors. A draw is a sum of plane waves, whose
# wavenumbers are evenly spaced quantiles of the Matérn 3/2 spectrum.
above = (np.arange(WAVES) + 0.5) / WAVES
wavenumbers = np.sqrt(3 * (above ** (-2 / 3) - 1)) / arguments.lengthscale
headings, phases = rng.uniform(0, 2 * np.pi, (2, WAVES))
waves = pairmat.Operator(
    "cos(p[0]*q[0] + p[1]*q[1] + q.phase)",
    np.transpose(wavenumbers * [np.cos(headings), np.sin(headings)]),
    attributes={"phase": phases},
    targets=np.vstack([known, wanted]),
)
floors = waves @ rng.normal(0, np.sqrt(2 / WAVES), (WAVES, arguments.draws))
sounded = rng.normal(floors[: len(known)], np.sqrt(arguments.noise))

# The real depths and all the draws share each product.
model: dict[str, Any] = {"points": known, "params": {"lengthscale": arguments.lengthscale}}
A = pairmat.Operator("matern32", **model, shift=arguments.noise)
b = np.column_stack([depth[~held_out] - mean, sounded])
x, report = pairmat.solve(A, b, rtol=1e-6)
kriged = pairmat.Operator("matern32", **model, targets=wanted) @ x

variance = b[:, 0] @ x[:, 0] / len(known)  # The prior's, by maximum likelihood.
estimate = mean + kriged[:, 0]
deviation = np.sqrt(variance * np.mean((kriged[:, 1:] - floors[len(known) :]) ** 2, axis=1))

tests = held_out.sum()
errors = estimate[:tests] - depth[held_out]
expected = np.sqrt(deviation[:tests] ** 2 + variance * arguments.noise)
print(
    f"{len(known)} soundings and {b.shape[1]} right-hand sides: {report.iterations} iterations, "
    f"{report.seconds:.2f} s on {A.device}\n"
    f"{tests} held out: RMS error {np.sqrt(np.mean(errors**2)):.1f} m, median "
    f"{np.median(abs(errors)):.1f} m; {np.mean(abs(errors) < 2 * expected):.1%} within 2 deviations"
)

if arguments.save:
    results = dict(wanted=wanted, estimate=estimate, deviation=deviation, errors=errors)
    np.savez(
        arguments.save, held_out=held_out, expected=expected, prior=np.sqrt(variance), **results
    )
