"""From an object's points to a network's input. Fitted once, on the whole object."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, take_rows
from ..clouds.axes import from_z_up, to_z_up
from ..clouds.cloud import check_point_count, valid_rows
from ..errors import CloudError
from ..settings import Settings, setting, split_names

NORMALS = ("normal_x", "normal_y", "normal_z")
_GOLDEN = (math.sqrt(5) - 1) / 2


class TooFewPointsError(CloudError):
    """An object has no shape to classify."""


@dataclass(frozen=True)
class Prepared:
    """The `rows` (N,) of an object that a network sees: as `points` (N, 3+), and as `inputs`."""

    rows: Array
    points: Array
    inputs: Array


@dataclass(frozen=True)
class Preprocessing(Settings):
    """What a network expects. Its weights record none of this."""

    up: str = setting("z_up", "The network's up axis.", choices=("z_up", "y_up"))
    normalize: str = setting(
        "center",
        "center: subtract the mean. unit_sphere: also scale the farthest point to 1. "
        "upright: stand the object at the origin, its long side along x, in metres.",
        choices=("center", "unit_sphere", "upright"),
    )
    points: int = setting(1024, "Larger objects are thinned to this many.", within=(8, 16_384))
    fields: str = setting("", "Per-point fields that follow x, y, z, separated by commas.")

    @property
    def field_names(self) -> tuple[str, ...]:
        """List the further fields."""
        return split_names(self.fields)

    def prepare(self, points: Array, up: str = "z_up") -> Prepared:
        """Drop invalid points, thin the rest, and normalise them."""
        points = self._checked(points)
        rows = valid_rows(points)
        if len(rows) < 2:
            raise TooFewPointsError(
                f"an object needs 2 or more valid points; this has {len(rows)} of {len(points)}"
            )
        if len(rows) > self.points:
            rows = rows[thin(len(rows), self.points)]
        if len(rows) < len(points):
            points = take_rows(points, rows)
        return Prepared(rows, points, self.normalise(points, up))

    def normalise(self, points: Array, up: str = "z_up") -> Array:
        """Give the network's float32 input for valid points (N, 3 + fields)."""
        # Centred before narrowing, as map coordinates do not fit float32.
        xyz = to_z_up(points[:, :3], up).T.astype(np.float64, order="C")
        xyz -= xyz.sum(axis=1, keepdims=True) / len(points)
        if np.vdot(xyz, xyz) < 1e-14 * len(points):
            raise TooFewPointsError(f"all {len(points)} points of the object are the same")
        turn = _upright_turn(xyz) if self.normalize == "upright" else None
        if turn is not None:
            xyz = turn @ xyz
            xyz[2] -= xyz[2].min()
        elif self.normalize == "unit_sphere":
            xyz /= math.sqrt((xyz * xyz).sum(axis=0).max())
        inputs = np.empty(points.shape, np.float32)
        inputs[:, :3] = from_z_up(xyz.T, self.up)
        if self.fields:
            inputs[:, 3:] = np.nan_to_num(points[:, 3:], posinf=0, neginf=0)
            if set(NORMALS) <= set(self.field_names):
                columns = [3 + self.field_names.index(name) for name in NORMALS]
                normals = to_z_up(inputs[:, columns], up)
                inputs[:, columns] = from_z_up(
                    normals if turn is None else normals @ turn.T, self.up
                )
        return inputs

    def _checked(self, points: Array) -> Array:
        points = np.asarray(points)
        names = ("x", "y", "z", *self.field_names)
        if points.ndim != 2 or points.shape[1] != len(names) or points.dtype.kind not in "fiu":
            raise CloudError(
                f"the model needs numbers of shape (N, {len(names)}), with columns "
                f"{', '.join(names)}; these are {points.dtype} {points.shape}"
            )
        check_point_count(len(points))
        return points if points.dtype in (np.float32, np.float64) else points.astype(np.float64)


def thin(count: int, wanted: int) -> Array:
    """Pick rows evenly. A fixed stride would pick the same few beams of an interleaved scan."""
    edges = np.arange(wanted + 1) * count // wanted
    return edges[:-1] + (np.arange(wanted) * _GOLDEN % 1 * np.diff(edges)).astype(np.intp)


def _upright_turn(xyz: Array) -> Array:
    """Give the matrix that turns centred points (3, N) to their principal axes, seen from above.

    Each axis points to the longer tail, so every yaw and mirror image gives the same input.
    """
    (xx, xy), (_, yy) = (xyz[:2] @ xyz[:2].T).tolist()
    angle = math.atan2(2 * xy, xx - yy) / 2
    cos, sin = math.cos(angle), math.sin(angle)
    turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    for axis, along in enumerate(turn[:2] @ xyz):
        if (along * along) @ along < 0:
            turn[axis] *= -1
    return turn
