"""The pipeline's results as standard ROS messages."""

from __future__ import annotations

import array
from typing import Any

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

from ..arrays import Array
from ..clouds.cloud import Cloud
from ..clouds.pointcloud2 import Packed
from ..pipeline.captions import MAX_CAPTIONS, SPACE_WIDTH, Caption


def as_array(typecode: str, values: Array) -> array.array[Any]:
    """Copy to the one type that rclpy does not check element by element."""
    result = array.array(typecode)
    result.frombytes(np.ascontiguousarray(values, typecode).reshape(-1).view(np.uint8).data)
    return result


def further_fields(cloud: Cloud, rows: Array | slice = slice(None)) -> dict[str, Array]:
    """Give every field but x, y and z, for some of the valid points."""
    source_rows = cloud.rows[rows]
    return {
        name: column.reshape(-1)[source_rows]
        for name, column in cloud.columns.items()
        if name not in ("x", "y", "z", "", "_")
    }


def cloud_message(header: Header, packed: Packed) -> PointCloud2:
    """Wrap packed points."""
    fields = [PointField(**field) for field in packed.fields]
    message = PointCloud2(header=header, fields=fields, **packed.layout)
    message.data.frombytes(packed.data.data)
    return message


class MarkerPool:
    """Reuses Marker messages: each is a dozen nested objects, too slow to build every frame."""

    def __init__(self) -> None:
        self._clear = Marker(action=Marker.DELETEALL)
        self._markers = [Marker(id=n, type=Marker.TEXT_VIEW_FACING) for n in range(MAX_CAPTIONS)]
        for marker in self._markers:
            marker.color.a = 1.0

    def message(self, header: Header, captions: list[Caption]) -> MarkerArray:
        """Give markers that replace all earlier ones. They are valid until the next call."""
        self._clear.header = header
        for marker, caption in zip(self._markers, captions, strict=False):
            marker.header, marker.ns, marker.text = header, caption.namespace, caption.text
            position, colour = marker.pose.position, marker.color
            position.x, position.y, position.z = caption.position
            marker.scale.x, marker.scale.z = SPACE_WIDTH * caption.height_m, caption.height_m
            colour.r, colour.g, colour.b = caption.colour
        return MarkerArray(markers=[self._clear, *self._markers[: len(captions)]])
