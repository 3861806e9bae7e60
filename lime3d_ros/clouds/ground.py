"""The height of each point of a scan above the ground."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from ..arrays import Array

_CELL_M = 1.0
_ROUGHNESS_M = 0.12
_PIT_M = 0.3


def height_above_ground(x: Array, y: Array, z: Array, max_slope: float) -> Array:
    """Give heights (N,) for z-up coordinates (N,) of any mounting height.

    A cell's lowest point is ground unless reaching it from another cell takes a climb steeper
    than `max_slope`. Other cells, such as those under a car, take the nearest ground's height.
    """
    row, column = _cells(x), _cells(y)
    shape = (int(row.max()) + 3, int(column.max()) + 3)
    cell = (row * shape[1] + column).astype(np.intp)
    lowest = np.full(shape, np.inf, np.float32)
    np.minimum.at(lowest.reshape(-1), cell, z)
    _discard_pits(lowest)
    is_ground = lowest <= _slope_limit(lowest, max_slope * _CELL_M) + _ROUGHNESS_M
    nearest = ndimage.distance_transform_cdt(
        ~is_ground, metric="taxicab", return_distances=False, return_indices=True
    )
    return z - lowest[nearest[0], nearest[1]].take(cell)


def _cells(coordinate: Array) -> Array:
    """Number cells from 2, which leaves a margin for `_discard_pits`."""
    return (coordinate * (1 / _CELL_M) + (2 - np.floor(coordinate.min() / _CELL_M))).astype("i4")


def _discard_pits(lowest: Array) -> None:
    """Forget cells far below most of their neighbours: reflections off wet roads and cars."""
    flat = lowest.reshape(-1)
    cells = np.flatnonzero(np.isfinite(flat))
    steps = np.arange(-2, 3)
    around = flat.take((steps[:, None] * lowest.shape[1] + steps).reshape(-1, 1) + cells)
    level = (around < flat[cells] + _PIT_M).sum(axis=0)
    pits = (level < 3) | (level * 4 < np.isfinite(around).sum(axis=0))
    if not pits.all():
        flat[cells[pits]] = np.inf


def _slope_limit(lowest: Array, rise: float) -> Array:
    """Give each cell the least of (any cell's height + rise x the steps between them)."""
    for _ in range(2):
        ramp = (np.arange(len(lowest), dtype=np.float32) * rise)[:, None]
        down = np.minimum.accumulate(lowest - ramp) + ramp
        up = np.minimum.accumulate((lowest + ramp)[::-1])[::-1] - ramp
        lowest = np.minimum(down, up).T
    return lowest
