"""A decoded cloud: its valid points, and its other fields on demand."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, take_rows
from ..errors import CloudError

MAX_POINTS = 20_000_000
_MOST_COLUMNS = 32
_FARTHEST_M = 1e9  # far beyond any map frame; larger values are damaged bytes


def check_point_count(count: int) -> None:
    """Refuse a cloud past the limit, before memory is spent on it."""
    if count > MAX_POINTS:
        raise CloudError(f"the cloud has {count:,} points; the limit is {MAX_POINTS:,}")


def valid_rows(points: Array) -> Array:
    """Find the rows of (N, 3+) points that are real returns: finite, and not at 0, 0, 0."""
    with np.errstate(over="ignore", invalid="ignore"):
        size = np.abs(points[:, 0]) + np.abs(points[:, 1]) + np.abs(points[:, 2])
        return np.flatnonzero((size > 0) & (size < _FARTHEST_M))


@dataclass(frozen=True)
class Cloud:
    """`points` (N, 3) are the valid `rows` of the source, whose fields are `columns`."""

    points: Array
    rows: Array
    columns: Mapping[str, Array]

    @classmethod
    def from_columns(cls, columns: Mapping[str, Array]) -> Cloud:
        """Build from equally shaped columns, which must include x, y and z."""
        if missing := [axis for axis in "xyz" if axis not in columns]:
            found = ", ".join(columns) or "none"
            raise CloudError(f"the cloud has no field {', '.join(missing)} (its fields: {found})")
        check_point_count(columns["x"].size)
        wide = any(columns[axis].dtype.itemsize >= 8 for axis in "xyz")
        planes = np.empty((3, *columns["x"].shape), np.float64 if wide else np.float32)
        with np.errstate(over="ignore", invalid="ignore"):
            for index, axis in enumerate("xyz"):
                planes[index] = columns[axis]
        points = planes.reshape(3, -1).T
        rows = valid_rows(points)
        return cls(points if len(rows) == len(points) else take_rows(points, rows), rows, columns)

    @classmethod
    def from_array(cls, table: Array) -> Cloud:
        """Build from an (N, 3+) table without names: x, y, z, then intensity."""
        if table.ndim != 2 or table.shape[1] < 3 or table.dtype.kind not in "fiu":
            raise CloudError(f"expected numbers of shape (N, 3), not {table.dtype} {table.shape}")
        if len(table) <= 6 and table.shape[1] > _MOST_COLUMNS:
            raise CloudError(f"expected a row per point, not shape {table.shape}; transpose it")
        extra = ("normal_x", "normal_y", "normal_z") if table.shape[1] == 6 else ("intensity",)
        return cls.from_columns(dict(zip(("x", "y", "z", *extra), table.T, strict=False)))

    @property
    def dropped(self) -> int:
        """Count the source's points that were not finite, or exactly zero."""
        return int(self.columns["x"].size) - len(self.points)

    def require_points(self) -> Cloud:
        """Return this cloud, or raise if no point of it is valid."""
        if self.dropped and not len(self.points):
            raise CloudError(f"all {self.dropped} points of the cloud are NaN, infinite or zero")
        if not len(self.points):
            raise CloudError("the cloud is empty")
        return self

    def field(self, name: str) -> Array:
        """Return one field (N,), for the valid points."""
        if name not in self.columns:
            found = ", ".join(self.columns)
            raise CloudError(f"the cloud has no field {name!r} (its fields: {found})")
        column = self.columns[name].reshape(-1)
        return column[self.rows] if self.dropped else column

    def with_fields(self, names: Sequence[str]) -> Array:
        """Return (N, 3 + len(names)): the points, then the named fields."""
        if not names:
            return self.points
        return np.vstack([self.points.T, *map(self.field, names)]).T
