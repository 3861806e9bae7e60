"""Labelling the objects of a frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..clouds.axes import TO_Z_UP, from_z_up, to_z_up
from ..clouds.cloud import Cloud
from ..clouds.pointcloud2 import decode
from ..clouds.segmenter import SegmenterSettings, segment
from ..clouds.segments import InputSettings, Segments, find_id_field, split_by_id
from ..errors import CloudError
from ..model.model import UNKNOWN, Classification, Model
from .subjects import subjects_of


@dataclass(frozen=True)
class Boxes:
    """Upright boxes: `centres` (K, 3) in the cloud's frame, `sizes` (K, 3) and `yaws` (K,).

    A size is length, width and height; the length lies at `yaw` in the z-up frame.
    """

    centres: Array
    sizes: Array
    yaws: Array


@dataclass(frozen=True)
class LabelledFrame:
    """Segments, with a class name, a probability (K,) and a box for each."""

    segments: Segments
    class_names: list[str]
    probabilities: Array
    boxes: Boxes
    up: str = "z_up"

    @classmethod
    def of(
        cls, segments: Segments, labels: Sequence[Classification | None], up: str
    ) -> LabelledFrame:
        """Fit the boxes. An object without a label is `unknown`, with probability 0."""
        names = [label.class_name if label else UNKNOWN for label in labels]
        probabilities = np.array([label.probability if label else 0 for label in labels], "f4")
        return cls(segments, names, probabilities, fit_boxes(segments, up), up)

    def __len__(self) -> int:
        return len(self.segments)


def segments_of(
    cloud: Cloud, kind: str, model: Model, inputs: InputSettings, segmenter: SegmenterSettings
) -> Segments:
    """Find the objects of a cloud that is `segments`, a `scan` or one `object`."""
    if kind == "scan":
        return segment(cloud.with_fields(model.fields), segmenter, inputs.up)
    if kind == "object":
        return Segments.join([cloud.require_points().with_fields(model.fields)])
    if not (id_field := find_id_field(cloud.columns, inputs.id_field)):
        raise CloudError(f"the cloud has no id field (its fields: {', '.join(cloud.columns)})")
    return split_by_id(cloud, id_field, model.fields)


def label_frame(model: Model, segments: Segments, up: str = "z_up") -> LabelledFrame:
    """Classify each object by itself."""
    labels = [s.label if s else None for s in subjects_of(model, segments, up)]
    return LabelledFrame.of(segments, labels, up)


def frame_of(classified: Any, fields: Sequence[str] = ()) -> LabelledFrame:
    """Read a Classified message, live or from a bag, with the model's further `fields`."""
    ids, counts = np.array(classified.segment_ids), np.array(classified.point_counts, np.intp)
    names, boxes = list(classified.class_names), np.array(classified.boxes)
    probabilities = np.array(classified.probabilities, np.float32)
    points = decode(classified.cloud).with_fields(fields)
    if not (
        len(ids) == len(counts) == len(names) == len(probabilities) == len(boxes) / 7
        and counts.sum() == len(points)
        and counts.all()
        and np.isfinite(boxes).all()
        and classified.up in TO_Z_UP
    ):
        raise CloudError(
            f"the Classified message is inconsistent: {len(ids)} ids, {len(names)} class names, "
            f"{counts.sum()} points promised, {len(points)} valid ones, up {classified.up!r}"
        )
    boxes = boxes.reshape(-1, 7)
    return LabelledFrame(
        Segments(points, ids, counts),
        names,
        probabilities,
        Boxes(boxes[:, :3], boxes[:, 3:6], boxes[:, 6]),
        classified.up,
    )


def fit_boxes(segments: Segments, up: str = "z_up") -> Boxes:
    """Fit a box along each object's principal axis."""
    if not len(segments):
        return Boxes(np.empty((0, 3)), np.empty((0, 3)), np.empty(0))
    starts, counts = segments.starts, segments.counts
    planes = to_z_up(segments.points[:, :3], up).T
    means = np.add.reduceat(planes, starts, axis=1, dtype=np.float64) / counts
    x, y, z = (planes - np.repeat(means, counts, axis=1)).astype(np.float32)
    yaws = np.arctan2(*np.add.reduceat([2 * x * y, x * x - y * y], starts, axis=1)) / 2
    cos, sin = np.repeat([np.cos(yaws), np.sin(yaws)], counts, axis=1)
    local = np.array([x * cos + y * sin, y * cos - x * sin, z])
    low, high = np.minimum.reduceat(local, starts, 1), np.maximum.reduceat(local, starts, 1)
    along, across, rise = (low + high) / 2
    cos, sin = np.cos(yaws), np.sin(yaws)
    centres = means + np.array([along * cos - across * sin, along * sin + across * cos, rise])
    return Boxes(from_z_up(centres.T, up), (high - low).T, yaws)
