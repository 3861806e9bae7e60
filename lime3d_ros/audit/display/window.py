"""Showing an explained frame in an Open3D window."""

from __future__ import annotations

import os
import sys
from typing import Any

import numpy as np

from ...errors import Lime3dError
from ...extras import require
from ...pipeline.overlay import channels
from .scene import BACKGROUND, SCAN_GREY, Scene

_DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY")
_SIZE = (1280, 800)
_DISTANCE = 2.4  # of the camera, in the viewpoint's radii


def show(scene: Scene, title: str) -> None:
    """Open a window, and return when the user closes it."""
    open3d = require("open3d", "Viewing a cloud")
    window = open3d.visualization.Visualizer()
    # Without a display Open3D draws off screen, and waits for ever for that to be closed.
    headless = sys.platform == "linux" and not any(map(os.environ.get, _DISPLAYS))
    if headless or not window.create_window(title, *_SIZE):
        raise Lime3dError(
            "Open3D cannot open a window here. "
            "Without a display, use: lime3d explain --out FILE.html"
        )
    try:
        # Around the origin, as OpenGL's float32 cannot hold map coordinates.
        points = np.concatenate([scene.points, scene.scan]) - scene.viewpoint.target
        rgb = np.concatenate([scene.rgb, np.full(len(scene.scan), SCAN_GREY)])
        points[len(scene.points) :] -= 0.02 * scene.viewpoint.axes[2]  # the scan repeats them
        cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points.astype(float)))
        cloud.colors = open3d.utility.Vector3dVector(channels(rgb) / 255)
        window.add_geometry(cloud)
        options = window.get_render_option()
        options.background_color = channels(BACKGROUND) / 255
        options.point_size = 3.0 if len(points) > 5000 else 8.0
        _aim(window.get_view_control(), scene)
        window.run()
    finally:
        window.destroy_window()


def _aim(control: Any, scene: Scene) -> None:
    camera = control.convert_to_pinhole_camera_parameters()
    pose = np.eye(4)
    pose[:3, :3] = scene.viewpoint.axes * np.array([[1], [-1], [-1]])
    pose[2, 3] = _DISTANCE * scene.viewpoint.radius_m
    camera.extrinsic = pose
    control.convert_from_pinhole_camera_parameters(camera, allow_arbitrary=True)
    control.set_lookat([0, 0, 0])
