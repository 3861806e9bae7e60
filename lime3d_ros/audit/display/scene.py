"""An explained frame, arranged for looking at: z up, coloured, captioned, with a viewpoint."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...clouds.axes import to_z_up
from ...clouds.segments import SCAN_WIDTH_M, width_m
from ...model.model import UNKNOWN
from ...pipeline.captions import Caption, captions
from ...pipeline.labelling import LabelledFrame
from ...pipeline.outcome import Outcome
from ...pipeline.overlay import overlay

BACKGROUND, SCAN_GREY = 0x0E1117, 0x4A5261
_MAP_FRAME_M = 200.0  # a cloud farther than this from its origin is not in the sensor's frame
_STREET_RADIUS_M = 12.0


@dataclass(frozen=True)
class Viewpoint:
    """A camera that looks at `target` (3,) from a direction, and shows `radius_m` around it."""

    target: Array
    radius_m: float
    azimuth: float
    elevation: float

    @classmethod
    def of_object(cls, points: Array) -> Viewpoint:
        """Frame z-up points (N, 3), from a little beside and above where the sensor stood."""
        low, high = points.min(axis=0), points.max(axis=0)
        middle = (low + high) / 2
        radius_m = max(math.dist(low, high) / 2, 1e-3)
        return cls(middle, radius_m, math.atan2(-middle[1], -middle[0]) + 0.45, 0.35)

    @property
    def axes(self) -> Array:
        """Give the rows right, up, and towards the camera."""
        cos, sin = math.cos(self.azimuth), math.sin(self.azimuth)
        level, rise = math.cos(self.elevation), math.sin(self.elevation)
        return np.array(
            [[-sin, cos, 0], [-cos * rise, -sin * rise, level], [cos * level, sin * level, rise]]
        )


@dataclass(frozen=True)
class Scene:
    """The objects' `points` (N, 3) with `rgb` (N,), over the rest of the `scan` (M, 3)."""

    points: Array
    rgb: Array
    scan: Array
    captions: list[Caption]
    viewpoint: Viewpoint

    @classmethod
    def of(cls, frame: LabelledFrame, outcomes: Sequence[Outcome], scan: Array | None) -> Scene:
        """Arrange a frame. Captions come nearest first, and clutter has none in a crowd."""
        points = to_z_up(frame.segments.points[:, :3], frame.up)
        scan = np.empty((0, 3)) if scan is None else to_z_up(scan[:, :3], frame.up)
        crowded = len(frame) > 10 and set(frame.class_names) != {UNKNOWN}
        texts = [
            caption._replace(position=to_z_up(np.array([caption.position]), frame.up)[0].tolist())
            for caption in captions(frame, outcomes)
            if caption.namespace == "objects" or (caption.namespace == "unknown" and not crowded)
        ]
        viewpoint = _viewpoint(scan if len(scan) else points, len(frame))
        texts.sort(key=lambda caption: math.dist(caption.position, viewpoint.target))
        return cls(points, overlay(frame, outcomes).records["rgb"], scan, texts, viewpoint)


def _viewpoint(points: Array, objects: int) -> Viewpoint:
    if not len(points):
        return Viewpoint(np.zeros(3), 1.0, 0.0, 0.5)
    if objects == 1 or width_m(points) <= SCAN_WIDTH_M:
        return Viewpoint.of_object(points)
    target = np.median(points, axis=0).astype(np.float64)
    if np.linalg.norm(target) < _MAP_FRAME_M:
        target[:2] = (target[:2] + np.array([2.0, 0])) / 2
    return Viewpoint(target, _STREET_RADIUS_M, math.radians(212), math.radians(33))
