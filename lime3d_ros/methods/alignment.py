"""Laying one view of an object over another."""

from __future__ import annotations

from scipy.spatial import cKDTree

from ..arrays import Array
from ..model.preprocessing import thin

_ITERATIONS = 4
_FITTED_POINTS = 64


def nearest_after_shift(points: Array, other: Array) -> tuple[Array, Array]:
    """Shift roughly aligned `points` (N, 3) onto `other` (M, 3) by iterated closest points.

    Give each point's distance (N,) to the nearest of `other`, and that one's row (N,).
    """
    tree = cKDTree(other)
    some = points[thin(len(points), _FITTED_POINTS)]
    moved = some
    for _ in range(_ITERATIONS):
        moved = moved + (other[tree.query(moved)[1]] - moved).mean(axis=0)
    distances, rows = tree.query(points + (moved[0] - some[0]))
    return distances, rows
