"""Rotations between frames that disagree about which way is up."""

from __future__ import annotations

import numpy as np

from ..arrays import Array
from ..errors import SettingsError

# Row vectors times the matrix are z-up. All are proper rotations.
TO_Z_UP: dict[str, Array] = {
    "z_up": np.eye(3),
    "z_down": np.diag([1.0, -1.0, -1.0]),
    "y_up": np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "y_down": np.array([[0.0, -1, 0], [0, 0, -1], [1, 0, 0]]),
    "x_up": np.array([[0.0, 0, 1], [0, 1, 0], [-1, 0, 0]]),
    "x_down": np.array([[0.0, 0, -1], [0, 1, 0], [1, 0, 0]]),
}
# The same rotations, as the z-up frame's orientation in the input's frame.
_HALF = 0.5**0.5
_Z_UP_QUATERNION = {
    "z_up": (0, 0, 0, 1),
    "z_down": (1, 0, 0, 0),
    "y_up": (-_HALF, 0, 0, _HALF),
    "y_down": (0.5, -0.5, 0.5, 0.5),
    "x_up": (0, _HALF, 0, _HALF),
    "x_down": (0, -_HALF, 0, _HALF),
}
UP_DESCRIPTION = "Which way is up in the input's frame; a camera's optical frame is y_down."


def to_z_up(points: Array, up: str) -> Array:
    """Rotate (N, 3) points so that z is up."""
    if up == "z_up":
        return points
    if up not in TO_Z_UP:
        raise SettingsError(f"up must be one of {', '.join(TO_Z_UP)}, not {up!r}")
    return (TO_Z_UP[up].T.astype(points.dtype) @ points.T).T


def from_z_up(points: Array, up: str) -> Array:
    """Undo `to_z_up`."""
    return points if up == "z_up" else points @ TO_Z_UP[up].T


def yaw_quaternions(yaws: Array, up: str) -> Array:
    """Give the orientations (K, 4: x, y, z, w) of upright boxes at `yaws` in the z-up frame."""
    x, y, z, w = _Z_UP_QUATERNION[up]
    half = np.asarray(yaws, np.float64)[:, None] / 2
    return np.cos(half) * [x, y, z, w] + np.sin(half) * [y, -x, w, -z]
