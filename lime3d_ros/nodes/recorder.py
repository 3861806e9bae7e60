"""The recorder node: our topics into a bag that `lime3d audit --verify` checks."""

from __future__ import annotations

from contextlib import ExitStack
from functools import partial

from sensor_msgs.msg import PointCloud2
from visualization_msgs.msg import MarkerArray

from lime3d_ros.msg import Classified, Explanations, Labels

from ..clouds.bags import BagWriter
from ..errors import SettingsError
from .base import PipelineNode
from .graph import type_name_of
from .settings import RecorderSettings

_TOPICS = {
    "labels": Labels,
    "classified": Classified,
    "explanations": Explanations,
    "explanation_cloud": PointCloud2,
    "markers": MarkerArray,
}


class Recorder(PipelineNode):
    """Writes each message as it arrives. A failed write, as on a full disk, ends the node."""

    def __init__(self) -> None:
        super().__init__("recorder")
        settings = self.settings[RecorderSettings]
        if not settings.directory:
            raise SettingsError("set the parameter directory to the bag to create")
        self._open = ExitStack()
        self._bag = self._open.enter_context(BagWriter(settings.directory, settings.storage))
        for topic, message_type in _TOPICS.items():
            write = partial(self._write, self.resolve_topic_name(topic), type_name_of(message_type))
            self.create_subscription(message_type, topic, write, 20, raw=True)

    def _write(self, topic: str, type_name: str, data: bytes) -> None:
        self.health.received()
        try:
            self._bag.write_serialized(topic, type_name, data, self.get_clock().now().nanoseconds)
        except OSError as error:
            self.get_logger().error(f"the recording in {self._bag.path} ends here: {error}")
            raise

    def close(self) -> None:
        """Finish the bag."""
        self._open.close()
