"""Rejoining a wall that a grazing view has cut into strips, each of which looks like a pole."""

from __future__ import annotations

import numpy as np

from ..arrays import Array

_STRIP_RAD, _NEXT_COLUMN_RAD = np.radians(0.1), np.radians(0.45)
_STEP_OF_RANGE = 0.1
_FEWEST = 3


def join_strips(x: Array, y: Array, group: Array, tall: Array) -> Array:
    """Give each group (G,) the one that it joins, from a few points (N,) of each.

    A strip is a `tall` group that one column of the sensor hit. Three or more from neighbouring
    columns, each a little farther or nearer than the last, are one surface.
    """
    bearing = np.arctan2(y, x)
    low, high = np.full(len(tall), np.inf, np.float32), np.full(len(tall), -np.inf, np.float32)
    np.minimum.at(low, group, bearing)
    np.maximum.at(high, group, bearing)
    point = np.empty(len(tall), np.intp)
    point[group] = np.arange(len(group))
    strips = np.flatnonzero(tall & (high - low < _STRIP_RAD))
    strips = strips[np.argsort(low[strips], kind="stable")]
    ranges = np.hypot(x[point[strips]], y[point[strips]])

    starts = np.ones(len(strips), bool)
    starts[1:] = np.diff(low[strips]) > _NEXT_COLUMN_RAD
    starts[1:] |= np.abs(np.diff(ranges)) > _STEP_OF_RANGE * ranges[1:]
    chain = np.cumsum(starts) - 1
    joining = np.bincount(chain)[chain] >= _FEWEST
    parent = np.arange(len(tall))
    parent[strips[joining]] = strips[starts][chain[joining]]
    return parent
