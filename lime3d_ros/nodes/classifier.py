"""The classifier node: `segments` in, `labels` and `classified` out."""

from __future__ import annotations

import itertools
import secrets
from dataclasses import replace

import numpy as np
from sensor_msgs.msg import PointCloud2

from lime3d_ros.msg import Classified, Labels

from ..clouds.pointcloud2 import decode
from ..clouds.segments import InputSettings, Segments, find_id_field, split_by_id
from ..errors import CloudError, MissingExtraError
from ..model.loading import ModelSettings, load_model
from ..pipeline.findings import cloud_findings
from ..pipeline.labelling import label_frame
from .backlog import Backlog
from .base import PipelineNode
from .inputs import Input
from .messages import classified_message, detections_message, labels_message
from .settings import DetectionSettings, SubscriptionSettings

_BURST_DEPTH = 1000  # a whole frame of one-object clouds may arrive during the previous frame


class Classifier(PipelineNode):
    """Labels every frame. It never waits for the explainer."""

    def __init__(self) -> None:
        super().__init__("classifier")
        chosen = self.settings[ModelSettings]
        self._model = load_model(chosen.model, chosen.device)
        self.health.values["model_id"] = self._model.model_id
        self._numbers = itertools.count(secrets.randbits(20) << 32)
        self._labels = self.output(Labels, "labels", depth=10)
        self._classified = self.output(Classified, "classified")
        self._detections = None
        if self.settings[DetectionSettings].detections:
            try:
                from vision_msgs.msg import Detection3DArray
            except ImportError as error:
                raise MissingExtraError("detections needs the ROS package vision_msgs") from error
            self._detections = self.output(Detection3DArray, "detections")
        self._backlog = Backlog(self.health)
        Input(self, PointCloud2, "segments", self._add, _BURST_DEPTH, self._reliability)

    def _reliability(self) -> str:
        return self.settings[SubscriptionSettings].reliability

    def _id_field(self, message: PointCloud2) -> str | None:
        names = [field.name for field in message.fields]
        return find_id_field(names, self.settings[InputSettings].id_field)

    def _add(self, message: PointCloud2) -> None:
        one_object = not self._id_field(message) or self._only_id(message) is not None
        self._backlog.add(message, one_object)

    def _only_id(self, message: PointCloud2) -> int | None:
        """Give the id of a cloud that has just one, as when a segmenter labels each of a burst."""
        try:
            ids = decode(message).require_points().field(self._id_field(message) or "")
        except CloudError:
            return None
        return int(ids[0]) if 0 <= ids.min() == ids.max() < 2**32 and not ids[0] % 1 else None

    def idle_s(self) -> float:
        """Wait for a frame, or for the end of a burst."""
        return self._backlog.idle_s()

    def work(self) -> None:
        """Label the next frame."""
        waiting, up = self._backlog.pop(), self.settings[InputSettings].up
        header = waiting.messages[0].header
        if (segments := self._segments(waiting.messages, up)) is None:
            return
        frame = label_frame(self._model, segments, up)
        number = next(self._numbers)
        self._classified.publish(classified_message(header, self._model, number, frame))
        labels = labels_message(header, self._model, number, frame)
        self._labels.publish(labels)
        if self._detections:
            self._detections.publish(detections_message(labels))
        self.health.published(waiting.arrived)
        self.health.values["objects"] = len(frame)
        if shapeless := int((frame.probabilities == 0).sum()):
            text = f"{shapeless} of {len(frame)} objects have too few points (one) to classify"
            self.health.find("too_few_points", text)

    def _segments(self, messages: list[PointCloud2], up: str) -> Segments | None:
        """Read one cloud with ids, or every usable cloud of a burst."""
        if len(messages) == 1 and (id_field := self._id_field(messages[0])):
            cloud = decode(messages[0])
            try:
                self._backlog.check(cloud.require_points().points, "segments", up)
            except CloudError as error:  # still a frame, and it clears the view
                self.health.find(f"no_objects_{not cloud.dropped}", f"no objects: {error}")
            return split_by_id(cloud, id_field, self._model.fields)
        objects, ids = [], []
        for message in messages:
            try:
                objects.append(decode(message).require_points().with_fields(self._model.fields))
                ids.append(self._only_id(message) if self._id_field(message) else None)
            except CloudError as error:  # noqa: PERF203
                self.refuse(error)
        if not objects:
            return None
        if len(objects) == 1:
            self.health.find_all(cloud_findings(objects[0], "object", up))
        joined = Segments.join(objects)
        distinct = None not in ids and len(set(ids)) == len(ids)
        return replace(joined, ids=np.array(ids, np.uint32)) if distinct else joined
