"""The pipeline's results as this package's messages, and back."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from std_msgs.msg import Header

from lime3d_ros.msg import Classified, Explanation, Label, Labels

from ..clouds.axes import yaw_quaternions
from ..clouds.pointcloud2 import pack
from ..model.model import Model
from ..pipeline.labelling import LabelledFrame
from ..pipeline.records import jsonable
from .convert import as_array, cloud_message


def labels_message(header: Header, model: Model, number: int, frame: LabelledFrame) -> Labels:
    """List a frame's labels."""
    columns = (
        frame.segments.ids,
        frame.probabilities,
        frame.segments.counts,
        frame.boxes.centres,
        yaw_quaternions(frame.boxes.yaws, frame.up),
        frame.boxes.sizes,
    )
    rows = zip(frame.class_names, *(column.tolist() for column in columns), strict=True)
    labels = [
        Label(
            segment_id=segment_id,
            class_name=name,
            probability=probability,
            point_count=count,
            pose=Pose(position=_xyz(Point, centre), orientation=_xyz(Quaternion, turn)),
            size=_xyz(Vector3, size),
        )
        for name, segment_id, probability, count, centre, turn, size in rows
    ]
    return Labels(header=header, model_id=model.model_id, frame_number=number, labels=labels)


def _xyz(message_type: Any, values: list[float]) -> Any:
    return message_type(**dict(zip("xyzw", values, strict=False)))


def classified_message(
    header: Header, model: Model, number: int, frame: LabelledFrame
) -> Classified:
    """Bundle a frame's labels with its points. `frame_of` reads it."""
    segments, boxes = frame.segments, frame.boxes
    fields = dict(zip(model.fields, segments.points[:, 3:].T, strict=True))
    return Classified(
        header=header,
        model_id=model.model_id,
        frame_number=number,
        up=frame.up,
        segment_ids=as_array("I", segments.ids),
        class_names=frame.class_names,
        probabilities=as_array("f", frame.probabilities),
        point_counts=as_array("I", segments.counts),
        boxes=as_array("d", np.column_stack([boxes.centres, boxes.sizes, boxes.yaws])),
        cloud=cloud_message(header, pack(segments.points, fields)),
    )


def explanation_message(record: Mapping[str, Any]) -> Explanation:
    """Convert an `object_record`."""
    if not record["samples"]:
        return Explanation(**record)
    converted = {
        "options": _json_object(*record["options"].items()),
        "details": _json_object(*record["details"].items()),
        "weights": as_array("f", record["weights"]),
        "standard_errors": as_array("f", record["standard_errors"]),
        "centres": as_array("d", record["centres"]),
        "intercept": float(record["intercept"]),
        "r2": float(record["r2"]),
    }
    return Explanation(**{**record, **converted})


@lru_cache(maxsize=16)
def _json_object(*items: tuple[str, Any]) -> str:
    return json.dumps(jsonable(dict(items)))


def detections_message(labels: Labels) -> Any:
    """Restate labels as a vision_msgs/Detection3DArray."""
    from vision_msgs.msg import Detection3D, Detection3DArray, ObjectHypothesisWithPose

    message = Detection3DArray(header=labels.header)
    for label in labels.labels:
        result = ObjectHypothesisWithPose()
        result.hypothesis.class_id, result.hypothesis.score = label.class_name, label.probability
        result.pose.pose = label.pose
        detection = Detection3D(header=labels.header, id=str(label.segment_id), results=[result])
        detection.bbox.center, detection.bbox.size = label.pose, label.size
        message.detections.append(detection)
    return message
