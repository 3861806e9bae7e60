"""The classifier node: `segments` in, `labels` and `classified` out."""

from __future__ import annotations

import itertools
import secrets
from dataclasses import replace

import numpy as np
from sensor_msgs.msg import PointCloud2

from lime3d_ros.msg import Classified, Labels

from ..clouds.bursts import is_burst_part, join_burst
from ..clouds.cloud import Cloud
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
        self._backlog = Backlog(self.health, self._is_part)
        Input(self, PointCloud2, "segments", self._backlog.add, _BURST_DEPTH, self._reliability)

    def _reliability(self) -> str:
        return self.settings[SubscriptionSettings].reliability

    def _is_part(self, cloud: Cloud) -> bool:
        id_field = self.settings[InputSettings].id_field
        if not find_id_field(cloud.columns, id_field):
            cloud.require_points()  # without ids, an empty cloud is no frame
        return is_burst_part(cloud, id_field)

    def idle_s(self) -> float:
        """Wait for a frame, or for the end of a burst."""
        return self._backlog.idle_s()

    def work(self) -> None:
        """Label the next frame."""
        waiting, inputs = self._backlog.pop(), self.settings[InputSettings]
        frame = label_frame(self._model, self._segments(waiting.clouds, inputs), inputs.up)
        header, number = waiting.header, next(self._numbers)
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

    def _segments(self, clouds: list[Cloud], inputs: InputSettings) -> Segments:
        """Split one cloud by its ids, or join the clouds of a burst."""
        first, *others = clouds
        id_field = find_id_field(first.columns, inputs.id_field)
        if id_field and not others:
            try:
                self._backlog.check(first.require_points().points, "segments", inputs.up)
            except CloudError as error:  # still a frame, and it clears the view
                self.health.find(f"no_objects_{not first.dropped}", f"no objects: {error}")
            return split_by_id(first, id_field, self._model.fields)
        if not others:
            self.health.find_all(cloud_findings(first.points, "object", inputs.up))
        joined = join_burst(clouds, inputs.id_field, self._model.fields)
        distinct = len(set(joined.ids.tolist())) == len(joined)  # our messages pair by id
        return joined if distinct else replace(joined, ids=np.arange(len(joined), dtype=np.uint32))
