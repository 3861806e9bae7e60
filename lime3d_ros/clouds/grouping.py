"""Grouping the points above the ground into objects, on a grid of voxels."""

from __future__ import annotations

import itertools

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components

from ..arrays import Array
from .strips import join_strips

_DOUBLING_RANGE_M = 45.0  # returns thin out with range, so voxels grow: twice as wide here
_VOXEL_HEIGHT_M = 0.4
_LAYERS = 16
_BESIDE = np.array(
    [step for step in itertools.product((-1, 0, 1), (-1, 0, 1), (0, -1)) if any(step[:2])]
)
_REACH = 7  # voxels
_STEPS = np.array([[way * step] for step in range(2, _REACH + 1) for way in (-1, 1)], np.float32)
# A group stands by itself if it starts this low and is this tall.
_STANDING_FOOT_M, _STANDING_HEIGHT_M = 0.7, 0.6


def group_points(x: Array, y: Array, height: Array, voxel_m: float, min_points: int) -> Array:
    """Give each point (N,), placed around the sensor, the number of its group.

    Touching voxels form a group. Voxels fine enough to part people also break up surfaces seen
    at a grazing angle, such as a car's roof, so those fragments then join what they belong to.
    """
    grid = _Grid(x, y, height, voxel_m)
    group = grid.touching_groups()
    size = np.bincount(group, np.bincount(grid.voxel_of_point))
    point = np.empty(len(group), np.intp)  # any one of each voxel
    point[grid.voxel_of_point] = np.arange(len(x))
    level = height.take(point)
    foot, top = np.full(len(size), np.inf, np.float32), np.zeros(len(size), np.float32)
    np.minimum.at(foot, group, level)
    np.maximum.at(top, group, level)
    chain = join_strips(x.take(point), y.take(point), group, top - foot >= _STANDING_HEIGHT_M)
    group, size = chain.take(group), np.bincount(chain, size, len(size))
    fragment = (size < min_points) | (foot > _STANDING_FOOT_M) | (top - foot < _STANDING_HEIGHT_M)
    source, target = map(group.take, grid.in_line_of_sight(np.flatnonzero(fragment.take(group))))
    return _join_larger(source, target, size).take(group).take(grid.voxel_of_point)


def _join_larger(source: Array, target: Array, size: Array) -> Array:
    """Join each source to its first larger target: to one only, so that it bridges no two."""
    larger = size.take(target) > size.take(source)
    joining, first = np.unique(source[larger], return_index=True)
    parent = np.arange(len(size))
    parent[joining] = target[larger][first]
    while np.any(parent[parent] != parent):
        parent = parent[parent]
    return parent


class _Grid:
    """The occupied voxels, numbered from 0, in a grid with an empty margin."""

    def __init__(self, x: Array, y: Array, height: Array, voxel_m: float) -> None:
        shrink = 1 / (1 + np.sqrt(x * x + y * y) * (1 / _DOUBLING_RANGE_M))
        layer = np.minimum(height * shrink * shrink * (1 / _VOXEL_HEIGHT_M), _LAYERS - 3)
        shrink *= 1 / voxel_m
        row, column = (np.floor(axis * shrink).astype(np.int32) for axis in (x, y))
        self._corner = int(row.min()) - _REACH, int(column.min()) - _REACH
        row -= self._corner[0]
        column -= self._corner[1]
        self._width = int(column.max()) + _REACH + 1
        place = (row * self._width + column) * _LAYERS + layer.astype(np.int32) + 1
        place = place.astype(np.intp)
        self._occupied = np.zeros((int(row.max()) + _REACH + 1) * self._width * _LAYERS, bool)
        self._occupied[place] = True
        self._places = np.flatnonzero(self._occupied)
        self._voxel_at = np.empty(len(self._occupied), np.int32)
        self._voxel_at[self._places] = np.arange(len(self._places))
        self.voxel_of_point: Array = self._voxel_at.take(place).astype(np.intp)

    def touching_groups(self) -> Array:
        """Number the connected groups, and give each voxel's."""
        # Voxels stacked without a gap are one node. Where two stacks touch, the foot of one is
        # level with or just above a voxel of the other, so looking around the feet finds all.
        is_foot = np.diff(self._places, prepend=-2) != 1
        stack, feet = np.cumsum(is_foot, dtype=np.int32) - 1, self._places[is_foot]
        edges, found = self._look_up(feet[:, None] + _BESIDE @ [self._width * _LAYERS, _LAYERS, 1])
        starts = np.r_[0, np.cumsum(np.bincount(edges // len(_BESIDE), minlength=len(feet)))]
        graph = csr_matrix((np.ones(len(edges)), stack.take(found), starts), (len(feet),) * 2)
        return connected_components(graph, directed=False)[1].astype(np.intp).take(stack)

    def in_line_of_sight(self, voxels: Array) -> tuple[Array, Array]:
        """Pair voxels with those before or behind them, level or just below; nearest first."""
        places = self._places.take(voxels)
        row, column = np.divmod(places // _LAYERS, self._width)
        bearing = np.arctan2(
            column + self._corner[1] + 0.5, row + self._corner[0] + 0.5, dtype="f4"
        )
        steps = np.rint(_STEPS * np.cos(bearing)) * self._width + np.rint(_STEPS * np.sin(bearing))
        level = places + steps.astype(np.intp) * _LAYERS
        hits, found = self._look_up(np.hstack([level, level - 1]))
        return voxels.take(hits % max(len(voxels), 1)), found

    def _look_up(self, places: Array) -> tuple[Array, Array]:
        """Give the flat indices of the occupied `places`, and the voxels there."""
        hits = np.flatnonzero(self._occupied.take(places))
        return hits, self._voxel_at.take(places.take(hits))
