"""Super-points: farthest-point centres moved by k-means (the paper's Algorithm 1).

Coordinates are rounded to whole numbers up to 1024, so every squared distance, and every
partial sum on the way to one, is exact in float32. The clusters are thus the same on any
processor and BLAS, which lets a laptop verify what a robot recorded.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array

_GRID = 1024
_DISTANCES_AT_ONCE = 2**18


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
        return _nearest(rows, (self.centres - origin).T.astype(np.float32))


class SuperPoints:
    """Partitions of one object, (N, 3) with two or more distinct points."""

    def __init__(self, points: Array) -> None:
        planes = points.T.astype(np.float64, order="C")
        low, high = planes.min(axis=1, keepdims=True), planes.max(axis=1, keepdims=True)
        self._origin = (low + high) / 2
        self._step = float((high - low).max()) / (2 * _GRID)
        # Rows x, y, z, 1, |p|^2: one product with (-2c, |c|^2, 1) gives squared distances to c.
        self._rows = np.ones((5, len(points)), np.float32)
        self._rows[:3] = self._grid = np.rint((planes - self._origin) / self._step)
        self._rows[4] = (self._rows[:3] * self._rows[:3]).sum(axis=0)

    def farthest(self, count: int) -> list[int]:
        """Pick up to `count` distinct points, each the farthest from those before it."""
        rows = self._rows
        as_centre = (
            rows.take([0, 1, 2, 4, 3], axis=0).T * np.array([-2, -2, -2, 1, 1], "f4")
        ).copy()
        chosen = [int(rows[4].argmax())]
        gap = as_centre[chosen[0]].dot(rows)
        for _ in range(count - 1):
            index = int(gap.argmax())
            if not gap[index]:
                break
            chosen.append(index)
            np.minimum(gap, as_centre[index].dot(rows), out=gap)
        return chosen

    def kmeans(self, seeds: list[int], iterations: int) -> Partition:
        """Cluster around distinct points, stopping before a step that would empty a cluster."""
        count, rows = len(seeds), self._rows[:4]
        centres = rows[:3].take(seeds, axis=1)
        cluster = _nearest(rows, centres)
        sizes = np.bincount(cluster, minlength=count)
        for _ in range(iterations):
            sums = np.array([np.bincount(cluster, axis, count) for axis in self._grid])
            moved = np.rint(sums / sizes).astype(np.float32)
            assigned = _nearest(rows, moved)
            sizes = np.bincount(assigned, minlength=count)
            if not sizes.all():
                break
            centres, cluster = moved, assigned
        return Partition(cluster, (centres.astype(np.float64) * self._step + self._origin).T)


def _nearest(rows: Array, centres: Array) -> Array:
    """Give the nearest of `centres` (3, C) for each point of `rows` (x, y, z, 1)."""
    columns = np.empty((4, centres.shape[1]), np.float32)
    np.multiply(centres, -2, out=columns[:3])
    np.add.reduce(centres * centres, axis=0, out=columns[3])
    step = _DISTANCES_AT_ONCE // centres.shape[1]
    parts = [
        (rows[:, start : start + step].T @ columns).argmin(axis=1)
        for start in range(0, rows.shape[1], step)
    ]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
