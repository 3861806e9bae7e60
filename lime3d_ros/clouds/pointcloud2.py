"""PointCloud2 bytes to columns and back. Works on rclpy's and rosbags' messages alike."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import CloudError
from .cloud import Cloud, check_point_count

POINT_CLOUD = "sensor_msgs/msg/PointCloud2"
_TYPE_OF = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 8: "f8"}
_DATATYPE_OF = {np.dtype(code): datatype for datatype, code in _TYPE_OF.items()}


def stamp_ns_of(message: Any) -> int:
    """Give the stamp in any message's header."""
    return int(message.header.stamp.sec) * 10**9 + int(message.header.stamp.nanosec)


def decode(message: Any) -> Cloud:
    """Read a PointCloud2 by field name, offset and type, leaving it unchanged."""
    height, width, step = int(message.height), int(message.width), int(message.point_step)
    check_point_count(height * width)
    data = np.frombuffer(message.data, np.uint8)
    row_step = _row_step(len(data), height, width, step, int(message.row_step))
    order = ">" if message.is_bigendian else "<"
    columns: dict[str, Array] = {}
    for field in message.fields:
        dtype = np.dtype(order + _TYPE_OF.get(field.datatype, "V0"))
        if dtype.itemsize and not height * width:
            columns.setdefault(field.name, np.empty(0, dtype))
        elif dtype.itemsize and field.offset + dtype.itemsize <= step:
            view: Array = np.ndarray((height, width), dtype, data, field.offset, (row_step, step))
            view.flags.writeable = False
            columns.setdefault(field.name, view)
        elif field.name in ("x", "y", "z"):
            raise CloudError(
                f"field {field.name} (datatype {field.datatype}, offset {field.offset}) "
                f"is not a number inside a point of {step} bytes"
            )
    if not height * width:  # producers often leave the fields out of an empty cloud
        columns = dict.fromkeys("xyz", np.empty(0, np.float32)) | columns
    return Cloud.from_columns(columns)


def _row_step(length: int, height: int, width: int, step: int, declared: int) -> int:
    packed = width * step
    if length == height * packed or not height * width:
        return packed
    if declared >= packed and (height - 1) * declared + packed <= length <= height * declared:
        return declared
    raise CloudError(
        f"the cloud's data is {length} bytes, but height {height} x width {width} x point_step "
        f"{step} needs {height * packed} (row_step is {declared})"
    )


@dataclass(frozen=True)
class Packed:
    """The body of a little-endian PointCloud2 of height 1, with a record per point."""

    records: Array

    @property
    def fields(self) -> list[dict[str, Any]]:
        """Give the arguments of each PointField."""
        return [
            {"name": name, "offset": entry[1], "datatype": _DATATYPE_OF[entry[0]], "count": 1}
            for name, entry in (self.records.dtype.fields or {}).items()
        ]

    @property
    def layout(self) -> dict[str, Any]:
        """Give the arguments of PointCloud2, but for header, fields and data."""
        return {
            "height": 1,
            "width": len(self.records),
            "is_bigendian": False,
            "point_step": self.records.itemsize,
            "row_step": self.records.nbytes,
            "is_dense": True,
        }

    @property
    def data(self) -> Array:
        """Give the bytes."""
        return self.records.view(np.uint8)


def pack(points: Array, fields: Mapping[str, Array] | None = None) -> Packed:
    """Interleave (N, 3) points and further (N,) fields, each in its own type."""
    columns = {"x": points[:, 0], "y": points[:, 1], "z": points[:, 2], **(fields or {})}
    types = [(name, _wire_type(column.dtype)) for name, column in columns.items()]
    records = np.empty(len(points), types)
    for name, column in columns.items():
        records[name] = column
    return Packed(records)


def _wire_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    little = dtype.newbyteorder("<")
    return little if little in _DATATYPE_OF else np.dtype("<f8")
