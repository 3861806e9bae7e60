"""Diagnostics and throttled logging: why a node is silent, slow or dropping frames."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Mapping

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

HARDWARE_ID = "lime3d_ros"
OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
_LOG_EVERY_S = 10.0
_SHOWN_FOR_S = 2.5


class Health:
    """Collects what happened, for one report a second. `values` are added to each report."""

    def __init__(self, node: Node) -> None:
        self.values: dict[str, object] = {}
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._since = time.monotonic()
        self._received = 0
        self._latencies_ms: list[float] = []
        self._drops: Counter[str] = Counter()
        self._findings: dict[str, tuple[bytes, str, float]] = {}
        self._logged: dict[str, float] = {}

    def received(self) -> None:
        """Count an input message."""
        self._received += 1

    def published(self, arrived: float) -> None:
        """Count an output, whose input arrived at this monotonic time."""
        self._latencies_ms.append((time.monotonic() - arrived) * 1000)

    def dropped(self, reason: str) -> None:
        """Count an input that gave no output."""
        self._drops[reason] += 1

    def find(self, topic: str, text: str, level: bytes = WARN) -> None:
        """Show a problem in the next reports, and log it unless its `topic` was logged lately."""
        now = time.monotonic()
        self._findings[topic] = level, text, now
        if now - self._logged.get(topic, -math.inf) >= _LOG_EVERY_S:
            self._logged[topic] = now
            # rclpy ties a severity to each line that logs.
            if level == ERROR:
                self._node.get_logger().error(text)
            else:
                self._node.get_logger().warning(text)

    def find_all(self, findings: Mapping[str, str]) -> None:
        """Show several warnings."""
        for topic, text in findings.items():
            self.find(topic, text)

    def report(self) -> None:
        """Publish the figures since the last report."""
        now = time.monotonic()
        self._findings = {k: v for k, v in self._findings.items() if now - v[2] < _SHOWN_FOR_S}
        self._logged = {k: at for k, at in self._logged.items() if now - at < _LOG_EVERY_S}
        findings = sorted(self._findings.values(), reverse=True)
        seconds = max(now - self._since, 1e-3)
        values = {
            "input_rate_hz": f"{self._received / seconds:.1f}",
            "output_rate_hz": f"{len(self._latencies_ms) / seconds:.1f}",
            "max_latency_ms": f"{max(self._latencies_ms, default=0):.1f}",
            "dropped": sum(self._drops.values()),
            **{f"dropped_{reason}": count for reason, count in self._drops.items()},
            **self.values,
        }
        status = DiagnosticStatus(
            level=findings[0][0] if findings else OK,
            name=self._node.get_fully_qualified_name(),
            message=" | ".join(text for _, text, _ in findings) or "OK",
            hardware_id=HARDWARE_ID,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
        self._since, self._received, self._latencies_ms = now, 0, []
