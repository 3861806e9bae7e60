"""Convex solids, and casting rays at them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from ...arrays import Array

Point: TypeAlias = "Sequence[float] | Array"
_RAYS_AT_ONCE = 4096  # a bus beside the sensor would else take many MB for a moment


@dataclass(frozen=True)
class Solid:
    """The points p with `planes[:, :3] @ p <= planes[:, 3]` and `|shape @ (p - centre)| <= 1`.

    All lie between the corners `bounds` (2, 3). A ray passes through with probability
    `1 - opacity`, and otherwise returns from up to `depth_m` inside: glass and foliage.
    """

    bounds: Array
    planes: Array = field(default_factory=lambda: np.empty((0, 4)))
    shape: Array | None = None
    centre: Array | None = None
    opacity: float = 1.0
    depth_m: float = 0.0

    def cut(self, point: Point, normal: Point, mirror_y: bool = False) -> Solid:
        """Remove what lies beyond a plane and, if asked, beyond its mirror image."""
        plane = np.array([*normal, np.dot(point, normal)])
        more = [plane, plane * [1, -1, 1, 1]] if mirror_y else [plane]
        return replace(self, planes=np.vstack([self.planes, *more]))

    def moved(self, offset: Array) -> Solid:
        """Shift by (3,)."""
        planes = np.column_stack([self.planes[:, :3], self.planes @ np.append(offset, 1)])
        centre = None if self.centre is None else self.centre + offset
        return replace(self, bounds=self.bounds + offset, planes=planes, centre=centre)

    def porous(self, opacity: float, depth_m: float = 0.0) -> Solid:
        """Let rays through."""
        return replace(self, opacity=opacity, depth_m=depth_m)


def box(x: Point, y: Point, z: Point) -> Solid:
    """Make a box from the (low, high) of each axis."""
    bounds = np.array([x, y, z], float).T
    planes = np.column_stack([np.vstack([-np.eye(3), np.eye(3)]), np.r_[-bounds[0], bounds[1]]])
    return Solid(bounds, planes)


def ellipsoid(centre: Point, radii: Point) -> Solid:
    """Make an ellipsoid along the axes."""
    middle, reach = np.array(centre, float), np.array(radii, float)
    return Solid(
        np.array([middle - reach, middle + reach]), shape=np.diag(1 / reach), centre=middle
    )


def rod(start: Point, end: Point, radius: float) -> Solid:
    """Make a cylinder between two points."""
    ends = np.array([start, end], float)
    axis = (ends[1] - ends[0]) / np.linalg.norm(ends[1] - ends[0])
    margin = radius * np.sqrt(np.maximum(1 - axis**2, 0))
    return Solid(
        np.array([ends.min(axis=0) - margin, ends.max(axis=0) + margin]),
        np.array([[*-axis, -axis @ ends[0]], [*axis, axis @ ends[1]]]),
        (np.eye(3) - np.outer(axis, axis)) / radius,
        ends[0],
    )


def bounds_of(solids: Sequence[Solid]) -> Array:
    """Give the corners (2, 3) of a box around solids."""
    corners = np.concatenate([solid.bounds for solid in solids])
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def cast(solids: Sequence[Solid], origin: Array, rays: Array, rng: np.random.Generator) -> Array:
    """Give the distance (N,) along unit `rays` (3, N) to the first return, or infinity."""
    nearest = np.full(rays.shape[1], np.inf)
    with np.errstate(divide="ignore", invalid="ignore"):
        for solid in solids:
            enter, leave = _span(solid, origin, rays)
            hits = np.flatnonzero((enter > 0) & (enter < leave))
            if solid.opacity < 1:
                hits = hits[rng.random(len(hits)) < solid.opacity]
            inside = np.minimum(leave[hits] - enter[hits], solid.depth_m) * rng.random(len(hits))
            nearest[hits] = np.minimum(nearest[hits], enter[hits] + inside)
    return nearest


def _span(solid: Solid, origin: Array, rays: Array) -> tuple[Array, Array]:
    """Give the distances at which each ray enters and leaves; NaN or reversed for a miss."""
    if rays.shape[1] > _RAYS_AT_ONCE:
        starts = range(0, rays.shape[1], _RAYS_AT_ONCE)
        parts = [_span(solid, origin, rays[:, start : start + _RAYS_AT_ONCE]) for start in starts]
        enter, leave = np.hstack(parts)
        return enter, leave
    closing = solid.planes[:, :3] @ rays
    crossing = (solid.planes[:, 3] - solid.planes[:, :3] @ origin)[:, None] / closing
    enter = np.where(closing < 0, crossing, -np.inf).max(axis=0, initial=-np.inf)
    leave = np.where(closing < 0, np.inf, crossing).min(axis=0, initial=np.inf)
    if solid.shape is not None:
        start, along = solid.shape @ (origin - solid.centre), solid.shape @ rays
        square = (along * along).sum(axis=0)
        middle = -(start @ along) / square
        half = np.sqrt(middle * middle - (start @ start - 1) / square)
        enter, leave = np.maximum(enter, middle - half), np.minimum(leave, middle + half)
    return enter, leave
