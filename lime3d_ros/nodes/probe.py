"""Listening to a live topic for `lime3d doctor`."""

from __future__ import annotations

import time
from dataclasses import dataclass, field

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.validate_topic_name import validate_topic_name
from sensor_msgs.msg import PointCloud2

from ..clouds.pointcloud2 import POINT_CLOUD, stamp_ns_of
from ..errors import SettingsError
from ..pipeline.findings import loss_findings
from .graph import graph_findings, is_best_effort
from .health import HARDWARE_ID, OK
from .inputs import silence_findings, subscribe

_DISCOVERY_S = 3.5  # Fast DDS announces each node every 3 s


@dataclass
class Heard:
    """What arrived on a topic, who reads it, and what is wrong with the transport or our nodes."""

    last: PointCloud2 | None = None
    stamps_ns: list[int] = field(default_factory=list)
    subscribers: list[str] = field(default_factory=list)
    findings: dict[str, str] = field(default_factory=dict)

    def cloud(self, message: PointCloud2) -> None:
        """Note a cloud."""
        self.last = message
        self.stamps_ns.append(stamp_ns_of(message))

    def diagnostics(self, message: DiagnosticArray) -> None:
        """Note what our own nodes complain of."""
        for status in message.status:
            if status.hardware_id == HARDWARE_ID and status.level != OK:
                self.findings[status.name] = f"{status.name} reports: {status.message}"


def listen(topic: str, seconds: float) -> Heard:
    """Watch a topic and /diagnostics."""
    try:
        validate_topic_name(topic)
    except InvalidTopicNameException as error:
        raise SettingsError(f"{topic!r} is neither an existing file nor a topic name") from error
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    try:
        node, heard = Node("lime3d_doctor"), Heard()
        topic = node.resolve_topic_name(topic)
        node.create_subscription(DiagnosticArray, "/diagnostics", heard.diagnostics, 50)
        _spin(node, _DISCOVERY_S)
        if not node.count_publishers(topic):
            _spin(node, _DISCOVERY_S)
        best_effort = bool(is_best_effort(node, topic))
        subscribe(node, PointCloud2, topic, heard.cloud, 10, best_effort)
        _spin(node, seconds)
        heard.subscribers = [each.node_name for each in node.get_subscriptions_info_by_topic(topic)]
        if heard.last is None:
            heard.findings |= silence_findings(node, topic, POINT_CLOUD)
        else:
            heard.findings |= graph_findings(node, topic, POINT_CLOUD)
            heard.findings |= loss_findings(heard.stamps_ns, len(heard.last.data) * best_effort)
        return heard
    finally:
        rclpy.try_shutdown()


def _spin(node: Node, seconds: float) -> None:
    stop = time.monotonic() + seconds
    while time.monotonic() < stop:
        rclpy.spin_once(node, timeout_sec=0.05)
