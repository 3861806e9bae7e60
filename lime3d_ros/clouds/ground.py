"""The height of each point of a scan above the ground."""

from __future__ import annotations

import itertools

import numpy as np
from scipy import ndimage

from ..arrays import Array

_CELL_M = 1.0
_REACH = 6  # cells
_ROUGHNESS_M = 0.12
_FLAT_M = 0.35
_PIT_M = 0.2  # less than the usual ground clearance, or a shallow pit would lift the road around it
_PIT_SHARE = 0.25  # of its neighbours must be about as low as a cell, or it is a pit
# The neighbours that judge a cell: all near ones, then every second.
_AROUND = np.array(
    [
        (row, column)
        for row, column in itertools.product(range(-_REACH, _REACH + 1), repeat=2)
        if 0 < np.hypot(row, column) <= (2.5 if row % 2 or column % 2 else _REACH + 0.5)
    ]
)
_DISTANCE_M = (np.hypot(*_AROUND.T) * _CELL_M).astype(np.float32)[:, None]


def height_above_ground(x: Array, y: Array, z: Array, max_slope: float) -> Array:
    """Give heights (N,) for z-up float32 coordinates (N,) of any mounting height.

    A grid cell's lowest point is ground unless its neighbours vote it a bump or a pit. Other
    cells, such as those under a car, take the height of the nearest ground. Voting keeps
    reflections, which appear below the road, from dragging the ground down around them.
    """
    cell, shape = _cells(x, y)
    lowest = np.full(shape[0] * shape[1], np.inf, np.float32)
    highest = -lowest
    np.minimum.at(lowest, cell, z)
    np.maximum.at(highest, cell, z)

    cells = np.flatnonzero(highest >= lowest)
    level = lowest[cells]
    # Something stands in a cell that is not flat, so less of a rise makes it a bump.
    slope = np.where(highest[cells] - level < _FLAT_M, max_slope, max_slope / 3).astype(np.float32)
    rise = level - lowest.take((_AROUND @ [shape[1], 1])[:, None] + cells)
    voters = np.isfinite(rise).sum(axis=0)
    bump = (rise > _ROUGHNESS_M + _DISTANCE_M * slope).sum(axis=0) > voters / 8
    pit = (rise > -_PIT_M).sum(axis=0) < voters * _PIT_SHARE
    ground = cells[~bump & ~pit]
    if not len(ground):
        return z - level.min()
    lowest[cells] = _carry_ground(lowest, ground, cells, shape)
    return z - lowest.take(cell)


def _carry_ground(lowest: Array, ground: Array, cells: Array, shape: tuple[int, int]) -> Array:
    """Give `cells` the height of the nearest of the `ground` cells, along the overall incline."""
    elsewhere = np.ones(shape, bool)
    elsewhere.flat[ground] = False
    nearest = ndimage.distance_transform_cdt(
        elsewhere, metric="taxicab", return_distances=False, return_indices=True
    ).reshape(2, -1)[:, cells]
    places = np.array(np.divmod(ground, shape[1]), float)
    places -= places.mean(axis=1, keepdims=True)
    # The added identity keeps a single row of cells from suggesting any incline across it.
    incline = np.linalg.solve(places @ places.T + np.eye(2), places @ lowest[ground])
    way = np.divmod(cells, shape[1]) - nearest
    return lowest[nearest[0] * shape[1] + nearest[1]] + incline @ way


def _cells(x: Array, y: Array) -> tuple[Array, tuple[int, int]]:
    """Give each point's cell, in a grid with an empty margin of `_REACH`, and the grid's shape."""
    row, column = x * (1 / _CELL_M), y * (1 / _CELL_M)
    for axis in row, column:  # in place: fresh arrays of this size cost more than the arithmetic
        np.floor(axis, out=axis)
        axis -= axis.min() - _REACH
    shape = (int(row.max()) + _REACH + 1, int(column.max()) + _REACH + 1)
    row *= shape[1]
    row += column
    return row.astype(np.intp), shape
