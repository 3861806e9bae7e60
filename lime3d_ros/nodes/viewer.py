"""The viewer node, which becomes RViz once it knows the cloud's frame.

Without TF, RViz shows nothing unless its fixed frame is the cloud's.
"""

from __future__ import annotations

import os
import signal
import sys
from pathlib import Path

from ament_index_python.packages import get_package_prefix, get_package_share_directory

from lime3d_ros.msg import Labels

from ..errors import MissingExtraError
from .base import PipelineNode
from .graph import is_best_effort
from .inputs import Input
from .settings import ViewerSettings


class Viewer(PipelineNode):
    """Waits for the first labels, unless `fixed_frame` is set."""

    def __init__(self) -> None:
        super().__init__("viewer")
        try:
            self._rviz = Path(get_package_prefix("rviz2"), "lib", "rviz2", "rviz2")
        except KeyError as error:
            raise MissingExtraError("showing the overlay needs the ROS package rviz2") from error
        self._command: list[str] = []
        Input(
            self,
            Labels,
            "labels",
            lambda labels: self._start(labels.header.frame_id),
            1,
            lambda: "auto",
        )
        if fixed_frame := self.settings[ViewerSettings].fixed_frame:
            self.every(1.5, lambda: self._start(fixed_frame))
        else:
            self.get_logger().info("RViz opens with the first labels, in their frame")

    def _start(self, frame_id: str) -> None:
        config = Path(get_package_share_directory("lime3d_ros"), "config", "explain.rviz")
        frame_id = self.settings[ViewerSettings].fixed_frame or frame_id
        # The configuration has a display of the scan for each reliability; feed the right one.
        scan, remaps = self.resolve_topic_name("points"), []
        if is_best_effort(self, scan):
            remaps = [
                "--ros-args",
                "-r",
                f"points_best_effort:={scan}",
                "-r",
                "points:=unused",
                "--",
            ]
        self._command = [str(self._rviz), "-d", str(config), "-f", frame_id, *remaps, *sys.argv[1:]]
        self.finished = True

    def after_shutdown(self) -> None:
        """Replace this process, so that the launch system's signals reach RViz."""
        if self._command:
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.SIG_DFL)
            os.execv(self._command[0], self._command)
