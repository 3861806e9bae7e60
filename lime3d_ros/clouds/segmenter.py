"""From a raw scan to segments: drop the robot and the ground, then join what touches."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components

from ..arrays import Array, take_rows
from ..settings import Settings, setting
from .axes import to_z_up
from .ground import height_above_ground
from .segments import Segments

_DOUBLING_RANGE_M = 70.0  # returns thin out with range, so voxels grow: twice as wide here
_VOXEL_HEIGHT_M = 0.4
_LAYERS = 16
_LATER_NEIGHBOURS = np.array(list(itertools.product((-1, 0, 1), repeat=3))[14:])


@dataclass(frozen=True)
class SegmenterSettings(Settings):
    """How a scan is cut into objects."""

    body_front_m: float = setting(1.0, "The robot's body ahead of the sensor.", within=(0, 50))
    body_back_m: float = setting(1.0, "The robot's body behind the sensor.", within=(0, 50))
    body_side_m: float = setting(0.8, "The robot's body to each side.", within=(0, 50))
    max_range_m: float = setting(80.0, "Farther points are ignored.", within=(1, 300))
    max_slope: float = setting(0.2, "Steepest ground, as rise over run.", within=(0.01, 1))
    ground_clearance_m: float = setting(
        0.25, "Points lower than this above the ground are ground.", within=(0.01, 2)
    )
    voxel_m: float = setting(
        0.2, "Points in touching voxels of this width join one segment.", within=(0.08, 2)
    )
    min_points: int = setting(20, "Smaller segments are dropped.", within=(2, 100_000))


def segment(points: Array, settings: SegmenterSettings, up: str = "z_up") -> Segments:
    """Cut a scan's valid points (N, 3+) into segments. Further columns are carried along."""
    rows, ids = segment_rows(points, settings, up)
    return Segments.group(take_rows(points, rows), ids)


def segment_rows(
    points: Array, settings: SegmenterSettings, up: str = "z_up"
) -> tuple[Array, Array]:
    """Give the rows (M,) that belong to a segment and their ids (M,), in order of id."""
    nothing = np.empty(0, np.intp), np.empty(0, np.uint32)
    if not len(points):
        return nothing
    x, y, z = _around_sensor(to_z_up(points[:, :3], up), settings.max_range_m)
    on_body = (x < settings.body_front_m) & (x > -settings.body_back_m)
    on_body &= np.abs(y) < settings.body_side_m
    rows = np.flatnonzero((x * x + y * y + z * z < settings.max_range_m**2) & ~on_body)
    if not len(rows):
        return nothing
    x, y, z = x.take(rows), y.take(rows), z.take(rows)
    height = height_above_ground(x, y, z, settings.max_slope)
    above = np.flatnonzero(height > settings.ground_clearance_m)
    if not len(above):
        return nothing
    part = _connect(x.take(above), y.take(above), height.take(above), settings.voxel_m)
    large = np.bincount(part) >= settings.min_points
    kept = np.flatnonzero(large.take(part))
    # The narrowest type lets numpy sort by radix.
    ids = (np.cumsum(large) - 1).astype(np.min_scalar_type(large.sum())).take(part.take(kept))
    order = np.argsort(ids, kind="stable")
    return rows.take(above.take(kept.take(order))), ids.take(order).astype(np.uint32)


def _around_sensor(points: Array, max_range_m: float) -> Array:
    """Give float32 planes (3, N) around the origin or, for a scan in a map frame, its middle."""
    middle = np.median(points[:: max(1, len(points) // 257)], axis=0)
    if np.linalg.norm(middle) > min(max_range_m, 40.0):
        points = points - middle
    return np.ascontiguousarray(points.T, np.float32)


def _connect(x: Array, y: Array, height: Array, voxel_m: float) -> Array:
    """Number the connected groups of voxels, and give each point's group."""
    shrink = 1 / (1 + np.sqrt(x * x + y * y) * (1 / _DOUBLING_RANGE_M))
    layer = np.minimum(height * shrink * shrink * (1 / _VOXEL_HEIGHT_M), _LAYERS - 3)
    shrink *= 1 / voxel_m
    row, column = (np.floor(axis * shrink).astype(np.int32) for axis in (x, y))
    row -= row.min() - 1
    column -= column.min() - 1
    width = int(column.max()) + 2
    strides = np.array([width * _LAYERS, _LAYERS, 1])
    voxel = ((row * width + column) * _LAYERS + layer.astype(np.int32) + 1).astype(np.intp)

    occupied = np.zeros((int(row.max()) + 2) * strides[0], bool)
    occupied[voxel] = True
    voxels = np.flatnonzero(occupied)
    node = np.empty(len(occupied), np.int32)
    node[voxels] = np.arange(len(voxels))
    neighbours = (voxels[:, None] + _LATER_NEIGHBOURS @ strides).reshape(-1)
    edges = np.flatnonzero(occupied.take(neighbours))
    degree = np.bincount(edges // len(_LATER_NEIGHBOURS), minlength=len(voxels))
    graph = csr_matrix(
        (np.ones(len(edges)), node.take(neighbours.take(edges)), np.r_[0, np.cumsum(degree)]),
        shape=(len(voxels), len(voxels)),
    )
    group: Array = connected_components(graph, directed=False)[1]
    return group.take(node.take(voxel))
