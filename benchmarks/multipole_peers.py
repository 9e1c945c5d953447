"""Multipole peers. Usage: python benchmarks/multipole_peers.py [--json FILE] [SECTION...]

Needs what multipole.py needs, and jaxfmm, jzfmm and jztree 1.1. Times are milliseconds for a
compiled product on a tree that is built already. Each row has the error that the peer reached.
"""

import math
import os
from collections.abc import Callable
from typing import Any

import torch
from harness import Rows, run_sections, seconds
from multipole import CLOUDS, N, cloud, forces, laplace, laplace_error

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # It shares the card with PyTorch.
import jax

jax.config.update("jax_enable_x64", True)

# The lowest orders that come near each tolerance.
ORDERS = {"kifmm": {1e-3: 3, 1e-6: 6}, "uniform": {1e-3: 4}}


def milliseconds(run: Callable[[], Any]) -> float:
    return 1e3 * seconds(lambda: jax.block_until_ready(run()))


def jaxfmm_row(engine: str, name: str, tolerance: float) -> dict[str, Any]:
    import jaxfmm

    points = cloud(name, N)
    x = torch.randn_like(points[:, 0])
    library = getattr(jaxfmm, engine)
    order = ORDERS[engine][tolerance]
    product = library.compile_evaluator(library.setup(jax.dlpack.from_dlpack(points), p=order))
    charges = jax.dlpack.from_dlpack(x)
    error = laplace_error(points, x, torch.from_dlpack(product(charges)))
    return {
        "peer": f"jaxfmm.{engine}",
        "cloud": name,
        "peer_ms": milliseconds(lambda: product(charges)),
        "peer_error": error,
    }


def jzfmm_row(name: str, count: int) -> dict[str, Any]:
    """In single precision and at its default order. It always works out the forces as well."""
    import jzfmm
    from jztree.data import PosMass

    points = cloud(name, count).float()
    x = torch.ones_like(points[:, 0])  # It is made for masses: mixed signs leave errors of 0.1.
    given = PosMass(pos=jax.dlpack.from_dlpack(points), mass=jax.dlpack.from_dlpack(x))
    with jax.enable_x64(False):
        config = jzfmm.FMMConfig(kernel=jzfmm.PlummerKernel(softening=1e-9))
        run = jzfmm.fmm.fast_multipole_method.jit
        result, ordered, tree = run(given, config, result="locz_partz_tree")
        points, x, y = map(torch.from_dlpack, (ordered.pos, ordered.mass, result.potential()))
        return {
            "peer": "jzfmm",
            "cloud": name,
            "peer_error": laplace_error(points.double(), x.double(), y.double() / (-4 * math.pi)),
            "peer_ms": milliseconds(lambda: run(ordered, config, tree, result="locz")),
        }


def jaxfmm() -> Rows:
    for engine, orders in ORDERS.items():
        for tolerance in orders:
            for name in CLOUDS if engine == "kifmm" else ["cube"]:
                yield jaxfmm_row(engine, name, tolerance) | laplace(name, N, tolerance)


def jzfmm() -> Rows:
    """The work of `forces` in multipole.py. The peer's error is that of its potentials."""
    yield jzfmm_row("plummer", 8 * N) | next(forces())


if __name__ == "__main__":
    run_sections(__doc__, jaxfmm, jzfmm)
