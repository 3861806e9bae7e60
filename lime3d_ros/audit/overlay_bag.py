"""The messages of the overlay bag: what the explainer would have published for RViz."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from ..clouds.bags.messages import build, cloud_message, header, serialize
from ..clouds.bags.recording import FOLDER_FRAME
from ..pipeline.captions import SPACE_WIDTH, Caption, captions
from ..pipeline.labelling import LabelledFrame
from ..pipeline.outcome import Outcome
from ..pipeline.overlay import overlay

_TEXT_VIEW_FACING, _ADD, _DELETEALL = 9, 0, 3


def overlay_frame_id(frame_id: str) -> str:
    """Give a name that ROS 2 accepts. ROS 1 allowed a leading slash."""
    return frame_id.lstrip("/") or FOLDER_FRAME


def overlay_messages(
    frame: LabelledFrame, outcomes: Sequence[Outcome], stamp_ns: int, frame_id: str
) -> list[tuple[str, str, bytes]]:
    """Give the topic, type and bytes of a frame's cloud and markers."""
    frame_id = overlay_frame_id(frame_id)
    stamped = header(stamp_ns, frame_id)
    markers = [_marker(stamped, _DELETEALL, 0, Caption("", "", [0.0, 0.0, 0.0], 0.0, 0))]
    markers += [_marker(stamped, _ADD, *each) for each in enumerate(captions(frame, outcomes))]
    messages = {
        "/explanation_cloud": cloud_message(overlay(frame, outcomes), stamp_ns, frame_id),
        "/markers": build("visualization_msgs/MarkerArray", markers),
    }
    return [(topic, m.__msgtype__, serialize(m)) for topic, m in messages.items()]


def _marker(stamped: Any, action: int, number: int, caption: Caption) -> Any:
    position = build("geometry_msgs/Point", *caption.position)
    return build(
        "visualization_msgs/Marker",
        header=stamped,
        ns=caption.namespace,
        id=number,
        type=_TEXT_VIEW_FACING,
        action=action,
        pose=build("geometry_msgs/Pose", position, build("geometry_msgs/Quaternion", 0, 0, 0, 1)),
        scale=build("geometry_msgs/Vector3", SPACE_WIDTH * caption.height_m, 0, caption.height_m),
        color=build("std_msgs/ColorRGBA", *caption.colour, 1),
        text=caption.text,
        **_unused_fields(),
    )


@cache
def _unused_fields() -> dict[str, Any]:
    nothing = np.empty(0, np.uint8)
    return {
        "lifetime": build("builtin_interfaces/Duration", 0, 0),
        "frame_locked": False,
        "points": [],
        "colors": [],
        "texture_resource": "",
        "texture": build("sensor_msgs/CompressedImage", header(0, ""), "", nothing),
        "uv_coordinates": [],
        "mesh_resource": "",
        "mesh_file": build("visualization_msgs/MeshFile", "", nothing),
        "mesh_use_embedded_materials": False,
    }
