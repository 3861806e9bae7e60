"""ROS messages to bytes and back, without ROS."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

from ...errors import CloudError
from ...extras import require
from ..pointcloud2 import Packed
from .compression import ZSTD_MAGIC, decompress
from .storage import Stored

# Copies of the package's msg/ folder, which a pip install lacks. A test keeps them equal.
DEFINITIONS = Path(__file__).with_name("definitions")


@cache
def typestore(encoding: str = "cdr") -> Any:
    """Give the standard types and, for `cdr`, ours. A bag's own definitions are never needed."""
    typesys = require("rosbags.typesys", "Reading and writing bags")
    if encoding == "ros1":
        return typesys.get_typestore(typesys.Stores.ROS1_NOETIC)
    store = typesys.get_typestore(typesys.Stores.ROS2_HUMBLE)
    ours: dict[str, Any] = {}
    for path in sorted(DEFINITIONS.glob("*.msg")):
        ours |= typesys.get_types_from_msg(path.read_text("utf-8"), f"lime3d_ros/msg/{path.stem}")
    store.register(ours)
    return store


def deserialize(stored: Stored) -> Any:
    """Give a message whose arrays are views of the stored bytes."""
    topic, data = stored.topic, stored.data
    if topic.encoding not in ("cdr", "ros1"):
        raise CloudError(f"its encoding is {topic.encoding!r}; cdr and ros1 are read")
    store = typestore(topic.encoding)
    try:
        if topic.encoding == "ros1":
            return store.deserialize_ros1(memoryview(data), topic.type_name)
        data = decompress(data, "zstd") if data.startswith(ZSTD_MAGIC) else data
        return store.deserialize_cdr(memoryview(data), topic.type_name)
    except Exception as error:  # rosbags' generated code raises many types
        raise CloudError(f"it is not a valid {topic.type_name}") from error


def serialize(message: Any) -> bytes:
    """Give a message as CDR."""
    return bytes(typestore().serialize_cdr(message, message.__msgtype__))


def build(type_name: str, *values: Any, **fields: Any) -> Any:
    """Make a message of a type such as `geometry_msgs/Point`."""
    return typestore().types[type_name.replace("/", "/msg/")](*values, **fields)


def header(stamp_ns: int, frame_id: str) -> Any:
    """Make a Header."""
    stamp = build("builtin_interfaces/Time", *divmod(stamp_ns, 10**9))
    return build("std_msgs/Header", stamp, frame_id)


def cloud_message(packed: Packed, stamp_ns: int, frame_id: str) -> Any:
    """Make a PointCloud2."""
    return build(
        "sensor_msgs/PointCloud2",
        header=header(stamp_ns, frame_id),
        fields=[build("sensor_msgs/PointField", **field) for field in packed.fields],
        data=packed.data,
        **packed.layout,
    )
