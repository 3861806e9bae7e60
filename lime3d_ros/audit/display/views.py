"""What a page needs to draw an object or a scene, as compact JSON values."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...arrays import Array
from ...clouds.axes import to_z_up
from ...methods.explanation import Explanation
from ...model.preprocessing import thin
from ...pipeline.overlay import NOT_EXPLAINED, cluster_colours
from .scene import SCAN_GREY, Scene, Viewpoint

View = dict[str, Any]
_OBJECT_POINTS, _SCENE_POINTS, _SCENE_CAPTIONS = 1024, 40_000, 40
_STEPS = 32_000  # of a 16-bit coordinate, to each side of the viewpoint's target
_SCENE_RADII = 8


def object_view(
    title: str, explanation: Explanation, up: str, marks: Mapping[str, Array] | None = None
) -> View:
    """Show the points that the model saw. `marks` (N,) single some out, by kind of finding."""
    rows = thin(len(explanation.points), _OBJECT_POINTS)
    points = to_z_up(explanation.points[rows, :3], up)
    rgb = cluster_colours(explanation).take(explanation.cluster_of_point[rows])
    return _cloud(points, rgb, Viewpoint.of_object(points), 1) | {
        "title": title,
        "verdict": explanation.verdict,
        "strongest": float(np.abs(explanation.weights).max()),
        "effort": [explanation.method, explanation.clusters, explanation.samples],
        "marks": {kind: _text(marked[rows]) for kind, marked in (marks or {}).items()},
    }


def unexplained_view(points: Array, verdict: str, up: str) -> View:
    """Show an object that has no explanation."""
    points = to_z_up(points[thin(len(points), _OBJECT_POINTS), :3], up)
    cloud = _cloud(points, np.full(len(points), NOT_EXPLAINED), Viewpoint.of_object(points), 1)
    return cloud | {"title": "not explained", "verdict": verdict, "strongest": None, "marks": {}}


def scene_view(scene: Scene) -> View:
    """Show a whole frame. Its first `backdrop` points are the grey scan."""
    viewpoint = scene.viewpoint

    def near(points: Array) -> Array:
        reach_m = np.abs(points - viewpoint.target).max(axis=1)
        rows = np.flatnonzero(reach_m < _SCENE_RADII * viewpoint.radius_m)
        return rows[thin(len(rows), _SCENE_POINTS)]

    scan, rows = scene.scan[near(scene.scan)], near(scene.points)
    rgb = np.concatenate([np.full(len(scan), SCAN_GREY), scene.rgb[rows]])
    captions = [
        {"text": c.text.partition("\n")[0], "at": (c.position - viewpoint.target).tolist()}
        for c in scene.captions[:_SCENE_CAPTIONS]
    ]
    cloud = _cloud(np.concatenate([scan, scene.points[rows]]), rgb, viewpoint, _SCENE_RADII)
    return cloud | {"backdrop": len(scan), "captions": captions, "marks": {}}


def _cloud(points: Array, rgb: Array, viewpoint: Viewpoint, radii: int) -> View:
    step_m = viewpoint.radius_m * radii / _STEPS
    return {
        "xyz": _text(np.rint((points - viewpoint.target) / step_m).astype("<i2")),
        "rgb": _text(rgb.astype("<u4")),
        "step_m": step_m,
        "radius_m": viewpoint.radius_m,
        "azimuth": viewpoint.azimuth,
        "elevation": viewpoint.elevation,
    }


def _text(values: Array) -> str:
    return b64encode(values.tobytes()).decode()
