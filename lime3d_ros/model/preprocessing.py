"""From an object's points to a network's input. Fitted once, on the whole object."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..arrays import Array, Runs, take_rows
from ..clouds.axes import from_z_up, to_z_up
from ..clouds.cloud import check_point_count, valid_rows
from ..errors import CloudError
from ..settings import Settings, setting, split_names

NORMALS = ("normal_x", "normal_y", "normal_z")
_LEAST_RADIUS_M = 1e-7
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
        valid = points if len(rows) == len(points) else take_rows(points, rows)
        if (prepared := self.prepare_all([valid], up)[0]) is None:
            raise TooFewPointsError(f"all {len(rows)} points of the object are the same")
        return Prepared(rows[prepared.rows], prepared.points, prepared.inputs)

    def prepare_all(self, objects: Sequence[Array], up: str = "z_up") -> list[Prepared | None]:
        """Thin and normalise objects of valid points, at once. One with no shape gives None."""
        rows = [thin(len(points), self.points) for points in objects]
        seen = [
            points if len(points) == len(kept) else take_rows(points, kept)
            for points, kept in zip(objects, rows, strict=True)
        ]
        return [
            None if inputs is None else Prepared(kept, points, inputs)
            for kept, points, inputs in zip(rows, seen, self.normalise_all(seen, up), strict=True)
        ]

    def normalise(self, points: Array, up: str = "z_up") -> Array:
        """Give the network's float32 input for valid points (N, 3 + fields)."""
        if (inputs := self.normalise_all([points], up)[0]) is None:
            raise TooFewPointsError(f"all {len(points)} points of the object are the same")
        return inputs

    def normalise_all(self, objects: Sequence[Array], up: str = "z_up") -> list[Array | None]:
        """Normalise objects at once, each by itself. One with no shape gives None."""
        if not objects:
            return []
        runs = Runs([len(points) for points in objects])
        # Centred before narrowing, as map coordinates do not fit float32.
        planes = runs.join([points.T for points in objects], np.float64)
        xyz = to_z_up(planes[:3].T, up).T
        xyz -= runs.spread(runs.reduce(np.add, xyz) / runs.counts)
        radii = np.sqrt(runs.reduce(np.maximum, np.einsum("an,an->n", xyz, xyz)))
        vectors = [xyz]
        columns = [3 + self.field_names.index(n) for n in NORMALS if n in self.field_names]
        if self.fields:
            np.nan_to_num(planes[3:], copy=False, posinf=0, neginf=0)
            vectors += [to_z_up(planes[columns].T, up).T] if len(columns) == 3 else []
        if self.normalize == "upright":
            _turn_upright(runs, vectors)
            xyz[2] -= runs.spread(runs.reduce(np.minimum, xyz[2]))
        elif self.normalize == "unit_sphere":
            xyz /= runs.spread(np.maximum(radii, _LEAST_RADIUS_M))
        inputs = np.empty(planes.shape[::-1], np.float32)
        inputs[:, 3:] = planes[3:].T
        for vector, place in zip(vectors, (slice(3), columns), strict=False):
            inputs[:, place] = from_z_up(vector.T, self.up)
        shaped = (radii > _LEAST_RADIUS_M).tolist()
        return [inputs[run] if ok else None for run, ok in zip(runs.slices, shaped, strict=True)]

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
    if count <= wanted:
        return np.arange(count)
    edges = np.arange(0, (wanted + 1) * count, count) // wanted
    return edges[:-1] + (_jitter(wanted) * (edges[1:] - edges[:-1])).astype(np.intp)


@lru_cache(maxsize=8)
def _jitter(count: int) -> Array:
    return np.arange(count) * _GOLDEN % 1


def _turn_upright(runs: Runs, vectors: Sequence[Array]) -> None:
    """Turn centred points (3, N), and any normals, to the points' principal axes seen from above.

    Each axis points to the longer tail, so every yaw and mirror image gives the same input.
    """
    x, y, _ = vectors[0]
    angles = np.arctan2(*runs.reduce(np.add, np.array([2 * x * y, x * x - y * y]))) / 2
    cos, sin = runs.spread(np.array([np.cos(angles), np.sin(angles)]))
    for x, y, _ in vectors:
        x[:], y[:] = x * cos + y * sin, y * cos - x * sin
    level = vectors[0][:2]
    signs = runs.spread(np.where(runs.reduce(np.add, level * level * level) < 0, -1.0, 1.0))
    for vector in vectors:
        vector[:2] *= signs
