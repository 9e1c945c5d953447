"""Triangle meshes, as (triangles, 3 corners, 3 axes), for the examples beside this file."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull

Reals = NDArray[np.floating[Any]]


def geodesic_points(level: int) -> Reals:
    """The icosahedron's corners, with every edge halved `level` times on the unit sphere."""
    golden = (1 + np.sqrt(5)) / 2
    rectangle = np.array([[0, y, z] for y in (-1, 1) for z in (-golden, golden)])
    points: Reals = np.vstack([np.roll(rectangle, k, 1) for k in range(3)]) / np.hypot(1, golden)
    for _ in range(level):
        ends = ConvexHull(points).simplices[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
        middles = points[np.unique(np.sort(ends), axis=0)].sum(1)
        points = np.vstack([points, middles / np.linalg.norm(middles, axis=1, keepdims=True)])
    return points


def sphere(level: int) -> Reals:
    """20·4^level triangles with outward normals, which enclose the unit sphere's volume."""
    hull = ConvexHull(geodesic_points(level))
    triangles: Reals = hull.points[hull.simplices] * np.cbrt(4 / 3 * np.pi / hull.volume)
    inward = np.linalg.det(triangles) < 0
    triangles[inward] = triangles[inward, ::-1]
    return triangles


def cube(ticks: Reals) -> Reals:
    """The unit cube, with each face cut both ways at these ticks from 0 to 1."""
    grid = np.stack(np.meshgrid(ticks, ticks), axis=-1)
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    face = np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 2)
    sides = itertools.product(range(3), (0, 1))
    return np.vstack([np.insert(face, axis, side, axis=2) for axis, side in sides])


def area_vectors(triangles: Reals) -> Reals:
    a, b, c = triangles.transpose(1, 0, 2)
    return np.cross(b - a, c - a) / 2


def as_sources(triangles: Reals) -> dict[str, Any]:
    """The arguments of pairmat.Operator for a kernel on triangles."""
    centroids = triangles.mean(1)
    corners = (triangles - centroids[:, None]).reshape(-1, 9)
    return {"points": centroids, "attributes": {"corners": corners}}
