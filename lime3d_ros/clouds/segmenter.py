"""From a raw scan to segments: drop the robot and the ground, then join what touches."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, take_rows
from ..settings import Settings, setting
from .axes import to_z_up
from .ground import height_above_ground
from .grouping import group_points
from .segments import Segments

_MAP_FRAME_M = 40.0  # a scan whose middle is farther from the origin is not in its sensor's frame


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
        0.13, "Points in touching voxels join. They are this wide at the sensor.", within=(0.08, 2)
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
    planes, rows = _surroundings(to_z_up(points[:, :3], up), settings)
    if not len(rows):
        return nothing
    x, y, z = (plane.take(rows) for plane in planes)
    height = height_above_ground(x, y, z, settings.max_slope)
    above = np.flatnonzero(height > settings.ground_clearance_m)
    if not len(above):
        return nothing
    x, y, height = x.take(above), y.take(above), height.take(above)
    part = group_points(x, y, height, settings.voxel_m, settings.min_points)
    large = np.bincount(part) >= settings.min_points
    kept = np.flatnonzero(large.take(part))
    # The narrowest type lets numpy sort by radix.
    ids = (np.cumsum(large) - 1).astype(np.min_scalar_type(large.sum())).take(part.take(kept))
    order = np.argsort(ids, kind="stable")
    return rows.take(above.take(kept.take(order))), ids.take(order).astype(np.uint32)


def _surroundings(points: Array, settings: SegmenterSettings) -> tuple[Array, Array]:
    """Give float32 planes (3, N) around the sensor, and the rows in range and off the robot."""
    middle = np.median(points[:: max(1, len(points) // 257)], axis=0)
    # A map frame does not say where the sensor is. The scan's middle stands in for it, which is
    # good enough for ranges, but would put the robot's body on whatever stands there.
    in_map = np.linalg.norm(middle) > _MAP_FRAME_M
    x, y, z = planes = np.ascontiguousarray((points - middle if in_map else points).T, np.float32)
    wanted = x * x + y * y + z * z < settings.max_range_m**2
    if not in_map:
        beside = np.abs(y) >= settings.body_side_m
        wanted &= beside | (x >= settings.body_front_m) | (x <= -settings.body_back_m)
    return planes, np.flatnonzero(wanted)
