"""The objects of one frame, and telling segments from scans and single objects."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, take_rows
from ..errors import CloudError
from ..settings import Settings, setting
from .axes import TO_Z_UP, UP_DESCRIPTION
from .cloud import Cloud

MAX_OBJECTS = 10_000
ID_FIELDS = ("segment_id", "cluster_id", "ObjIdx", "label", "id")
SCAN_WIDTH_M = 30.0
_ROOM_WIDTH_M, _ROOM_POINTS = 6.0, 5000


@dataclass(frozen=True)
class FrameSettings(Settings):
    """How the input's frame is turned."""

    up: str = setting("z_up", UP_DESCRIPTION, choices=TO_Z_UP)


@dataclass(frozen=True)
class InputSettings(FrameSettings):
    """How to read the objects of a cloud."""

    id_field: str = setting(
        "", f"Field that holds each point's object. Empty: the first of {', '.join(ID_FIELDS)}."
    )


@dataclass(frozen=True)
class Segments:
    """K objects: object k has id `ids[k]` and the next `counts[k]` rows of `points` (N, 3+)."""

    points: Array
    ids: Array
    counts: Array

    def __post_init__(self) -> None:
        if len(self.ids) > MAX_OBJECTS:
            raise CloudError(
                f"the frame has {len(self.ids):,} objects; the limit is {MAX_OBJECTS:,}. "
                "Is id_field the right field?"
            )

    @classmethod
    def group(cls, points: Array, id_of_point: Array) -> Segments:
        """Group points by id, keeping their order within each object."""
        if np.any(id_of_point[1:] < id_of_point[:-1]):
            order = np.argsort(id_of_point, kind="stable")
            points, id_of_point = take_rows(points, order), id_of_point[order]
        first = np.ones(len(points), bool)
        first[1:] = id_of_point[1:] != id_of_point[:-1]
        starts = np.flatnonzero(first)
        ids = id_of_point[starts].astype(np.uint32)
        return cls(points, ids, np.diff(starts, append=len(points)))

    @classmethod
    def join(cls, objects: Sequence[Array]) -> Segments:
        """Make one frame of separate objects, numbered from 0."""
        counts = np.array([len(points) for points in objects])
        points = np.hstack([points.T for points in objects]).T
        return cls(points, np.arange(len(objects), dtype=np.uint32), counts)

    @classmethod
    def none(cls) -> Segments:
        """Make a frame without objects."""
        return cls(np.empty((0, 3), np.float32), np.empty(0, np.uint32), np.empty(0, np.intp))

    @property
    def starts(self) -> Array:
        """Give each object's first row."""
        return np.cumsum(self.counts) - self.counts

    @property
    def id_of_point(self) -> Array:
        """Give the id (N,) of each point."""
        return np.repeat(self.ids, self.counts)

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Array]:
        for start, count in zip(self.starts.tolist(), self.counts.tolist(), strict=True):
            yield self.points[start : start + count]


def find_id_field(names: Collection[str], id_field: str = "") -> str | None:
    """Name the field that holds object ids, if there is one."""
    return id_field or next((name for name in ID_FIELDS if name in names), None)


def split_by_id(cloud: Cloud, id_field: str, fields: Sequence[str] = ()) -> Segments:
    """Split a cloud by its id field. Points with a negative or NaN id belong to no object."""
    ids, points = cloud.field(id_field), cloud.with_fields(fields)
    if ids.dtype.kind != "u":
        with np.errstate(invalid="ignore"):
            member = np.flatnonzero(ids >= 0)
        ids, points = ids[member], take_rows(points, member)
    if len(ids) and (ids.max() >= 2**32 or (ids.dtype.kind == "f" and np.any(ids % 1))):
        raise CloudError(f"field {id_field!r} holds no ids: they are whole numbers below 2^32")
    return Segments.group(points, ids.astype(np.uint32))


def width_m(points: Array) -> float:
    """Measure the longest side of the points' bounding box."""
    return float(np.ptp(points[:, :3], axis=0).max()) if len(points) else 0.0


def is_scan(points: Array) -> bool:
    """Say whether points are far wider than any object, or a dense room around their sensor."""
    if width_m(points) > SCAN_WIDTH_M:
        return True
    if len(points) < _ROOM_POINTS:
        return False
    sample = points[:: len(points) // 2000, :3].astype(np.float64)
    # Principal axes, as a bus that stands askew fills a wide box too.
    along = sample @ np.linalg.eigh(np.cov(sample.T))[1][:, 1:]
    low, high = along.min(axis=0), along.max(axis=0)
    return bool(np.all((high - low > _ROOM_WIDTH_M) & (low < 0) & (high > 0)))


def input_kind(cloud: Cloud, id_field: str = "") -> str:
    """Say whether a cloud is `segments`, a `scan` or one `object`."""
    if id_field:
        return "segments"
    # An id that differs for every point numbers the points, as in many CSV exports.
    name = find_id_field(cloud.columns)
    if name and not 1 < len(cloud.points) == len(np.unique(cloud.field(name))):
        return "segments"
    return "scan" if is_scan(cloud.points) else "object"
