"""The coloured cloud: red for the class, blue against it, on one scale per object."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from ..clouds.pointcloud2 import Packed, pack
from ..methods.explanation import Explanation
from .labelling import LabelledFrame
from .outcome import Outcome

# Colours are integers 0xRRGGBB throughout: as a float, some would be NaN.
FOR, AGAINST, NEUTRAL, NOT_EXPLAINED = 0xFF2819, 0x1E78FF, 0xEBE6DC, 0x4B8C5A
_SHIFTS = np.array([16, 8, 0], np.uint32)
_DIMMED = 0.5
_SHADES = 127  # to each side of neutral


def channels(rgb: Array | int) -> Array:
    """Split colours (...) into bytes (..., 3)."""
    return (np.asarray(rgb, np.uint32)[..., None] >> _SHIFTS).astype(np.uint8)


def _palette() -> Array:
    """Give the shades (2, 255) from against to for: dimmed, then bright."""
    position = np.linspace(-1, 1, 2 * _SHADES + 1)
    stops = channels(np.array([AGAINST, NEUTRAL, FOR])).T
    shades = np.array([np.interp(position, [-1, 0, 1], stop) for stop in stops]).T
    rounded = np.rint([shades * _DIMMED, shades]).astype(np.uint32)
    return (rounded << _SHIFTS).sum(axis=-1, dtype=np.uint32)


_PALETTE = _palette()


def cluster_colours(explanation: Explanation) -> Array:
    """Colour each cluster (C,), dimming those that are not distinguishable from zero."""
    scale = _SHADES / max(float(np.abs(explanation.weights).max()), 1e-3)
    shade = (explanation.weights * scale + (_SHADES + 0.5)).astype(np.intp)
    return _PALETTE[explanation.significant.view(np.uint8), shade]


def overlay(frame: LabelledFrame, outcomes: Sequence[Outcome]) -> Packed:
    """Give every point of a frame as `x y z rgb attribution segment_id`."""
    segments = frame.segments
    rgb = np.full(len(segments.points), NOT_EXPLAINED, np.uint32)
    attribution = np.zeros(len(segments.points), np.float32)
    places = zip(segments.starts.tolist(), segments.counts.tolist(), outcomes, strict=True)
    for start, count, outcome in places:
        if explanation := outcome.explanation:
            rows = slice(start, start + count)
            cluster = explanation.clusters_of(segments.points[rows])
            rgb[rows] = cluster_colours(explanation).take(cluster)
            attribution[rows] = explanation.weights.take(cluster)
    fields = {"rgb": rgb, "attribution": attribution, "segment_id": segments.id_of_point}
    return pack(segments.points[:, :3].astype(np.float32, copy=False), fields)
