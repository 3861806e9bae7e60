"""Ground truth as KITTI keeps it: `label_2/` beside `calib/`, with boxes in the camera's frame."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...arrays import Array
from ...errors import CloudError
from .table import Row, number

_COLUMNS = ("height", "width", "length", "x", "y", "z", "rotation_y")


def read_kitti(folder: Path) -> tuple[str, Iterator[Row]]:
    """Give the labels of every scan, keyed by its file's name."""
    files = sorted(folder.glob("[!.]*.txt"))
    if not files:
        raise CloudError("a folder must be KITTI's label_2, with a .txt file per scan")
    return "file", (row for file in files for row in _labels(file))


def _labels(file: Path) -> Iterator[Row]:
    to_lidar = _camera_to_lidar(file.resolve().parent.parent / "calib" / file.name)
    for line_number, line in enumerate(file.read_text("utf-8-sig").splitlines(), 1):
        cells = line.split()
        if not cells or cells[0] == "DontCare":
            continue
        place = f"{file.name} line {line_number}"
        if len(cells) < 15:
            raise CloudError(f"{place} has {len(cells)} columns; KITTI's labels have 15")
        height, width, length, x, y, z, turn = (
            number(f"{place}: {name}", cell)
            for name, cell in zip(_COLUMNS, cells[8:], strict=False)
        )
        centre = to_lidar @ [x, y - height / 2, z, 1]
        ahead = to_lidar @ [math.cos(turn), 0, -math.sin(turn), 0]
        yaw = math.atan2(ahead[1], ahead[0])
        yield file.stem, cells[0], [*centre[:3], length, width, height, yaw, math.nan]


def _camera_to_lidar(file: Path) -> Array:
    if not file.exists():
        raise CloudError(f"KITTI's labels need their calibration, {file}")
    lines = (line.partition(":") for line in file.read_text("utf-8-sig").splitlines())
    entries = {name.strip(): values.split() for name, _, values in lines}
    rectify, to_camera = np.eye(4), np.eye(4)
    try:
        rectify[:3, :3] = np.array(entries["R0_rect"], float).reshape(3, 3)
        to_camera[:3] = np.array(entries["Tr_velo_to_cam"], float).reshape(3, 4)
        return np.linalg.inv(rectify @ to_camera)
    except (KeyError, ValueError, np.linalg.LinAlgError) as error:
        raise CloudError(f"{file} needs the matrices R0_rect and Tr_velo_to_cam") from error
