"""Super-points: farthest-point centres moved by k-means (the paper's Algorithm 1).

Coordinates are rounded to whole numbers up to 1024, so every squared distance, and every
partial sum on the way to one, is exact in float32. The clusters are thus the same in any batch
and on any processor and BLAS, which lets a laptop verify what a robot recorded.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Runs

_GRID = 1024
_DISTANCES_AT_ONCE = 2**17


@dataclass(frozen=True)
class Partition:
    """`cluster_of_point` (N,) indexes `centres` (C, 3), in the caller's frame. None is empty."""

    cluster_of_point: Array
    centres: Array

    def __len__(self) -> int:
        return len(self.centres)

    def nearest(self, points: Array) -> Array:
        """Assign any points (M, 3) to their nearest centre."""
        origin = self.centres[0]
        rows = np.ones((4, len(points)), np.float32)
        np.subtract(points.T, origin[:, None], out=rows[:3], casting="same_kind")
        return _nearest(rows, _as_columns((self.centres - origin).T))


@dataclass(frozen=True)
class Grid:
    """An object in whole numbers: a point is `origin + step * rows[:3, n]`.

    `rows` (5, N) are x, y, z, 1 and the squared length. So one product with a point's line of
    `as_centre` (N, 5) gives all squared distances to that point.
    """

    rows: Array
    as_centre: Array
    origin: Array
    step: float

    def farthest(self, count: int) -> list[int]:
        """Pick up to `count` distinct points, each the farthest from those before it."""
        rows, as_centre = self.rows, self.as_centre
        chosen = [int(rows[4].argmax())]
        gap = as_centre[chosen[0]] @ rows
        spare = np.empty_like(gap)
        for _ in range(count - 1):
            index = int(gap.argmax())
            if not gap.item(index):
                break
            chosen.append(index)
            np.minimum(gap, as_centre[index].dot(rows, spare), out=gap)
        return chosen


def grids(objects: Sequence[Array]) -> list[Grid]:
    """Round objects (N, 3+), each with two or more distinct points."""
    runs = Runs([len(points) for points in objects])
    planes = runs.join([points[:, :3].T for points in objects], np.float64)
    low, high = runs.reduce(np.minimum, planes), runs.reduce(np.maximum, planes)
    origins, steps = (low + high) / 2, (high - low).max(axis=0) / (2 * _GRID)
    rows = np.ones((5, planes.shape[1]), np.float32)
    rows[:3] = np.rint((planes - runs.spread(origins)) / runs.spread(steps))
    np.add.reduce(rows[:3] * rows[:3], axis=0, out=rows[4])
    as_centre = np.vstack([-2 * rows[:3], rows[4], rows[3]]).T.copy()
    return [
        Grid(np.ascontiguousarray(rows[:, run]), as_centre[run], origin, step)
        for run, origin, step in zip(runs.slices, origins.T, steps.tolist(), strict=True)
    ]


def kmeans(objects: Sequence[Grid], seeds: Sequence[list[int]], iterations: int) -> list[Partition]:
    """Cluster each object around its distinct seed points.

    An object stops before a step that would empty one of its clusters.
    """
    points = Runs([grid.rows.shape[1] for grid in objects])
    clusters = Runs([len(chosen) for chosen in seeds])
    coordinates = points.join([grid.rows[:3] for grid in objects], np.float64)
    first_cluster = points.spread(clusters.starts)

    def assign(centres: Array) -> tuple[Array, Array]:
        columns = _as_columns(centres)
        pairs = zip(objects, clusters.slices, strict=True)
        nearest = points.join([_nearest(grid.rows[:4], columns[:, run]) for grid, run in pairs])
        nearest += first_cluster
        return nearest, np.bincount(nearest, minlength=centres.shape[1])

    centres = coordinates.take(np.concatenate(seeds) + clusters.spread(points.starts), axis=1)
    cluster, sizes = assign(centres)
    for _ in range(iterations):
        moved = np.rint([np.bincount(cluster, axis) for axis in coordinates] / sizes)
        cluster, sizes = assign(moved)
        if not sizes.all():
            moved = np.where(clusters.spread(clusters.reduce(np.minimum, sizes)), moved, centres)
            cluster, sizes = assign(moved)
        centres = moved
    cluster -= first_cluster
    return [
        Partition(cluster[members], centres[:, run].T * grid.step + grid.origin)
        for grid, members, run in zip(objects, points.slices, clusters.slices, strict=True)
    ]


def _as_columns(centres: Array) -> Array:
    """Turn centres (3, C) into columns whose product with (x, y, z, 1) orders the distances."""
    columns = np.empty((4, centres.shape[1]), np.float32)
    columns[:3], columns[3] = -2 * centres, np.add.reduce(centres * centres, axis=0)
    return columns


def _nearest(rows: Array, columns: Array) -> Array:
    step = _DISTANCES_AT_ONCE // columns.shape[1]
    if rows.shape[1] <= step:
        return (rows.T @ columns).argmin(axis=1)
    starts = range(0, rows.shape[1], step)
    return np.concatenate([_nearest(rows[:, start : start + step], columns) for start in starts])
