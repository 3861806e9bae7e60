"""`lime3d view`."""

from __future__ import annotations

import argparse

from ..audit.display.scene import Scene
from ..audit.display.window import show
from ..extras import require
from .explain import add_cloud_arguments, explain_file, table


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add_cloud_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    """Explain the cloud, and show it until the window is closed."""
    require("open3d", "Viewing a cloud")
    _, _, frame, outcomes, scan = explain_file(arguments)
    print(table(frame, outcomes), flush=True)
    show(Scene.of(frame, outcomes, scan), "lime3d: red is for the class, blue against it")
    return 0
