"""A node's input: a subscription that follows its publisher, and says why it is silent."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription, SubscriptionEventCallbacks

from ..clouds.pointcloud2 import POINT_CLOUD, stamp_ns_of
from ..pipeline.findings import BEST_EFFORT_FIX, loss_findings
from .base import PipelineNode
from .graph import graph_findings, is_best_effort, type_name_of

_FOLLOW_EVERY_S = 0.25
_SILENCE_S = 3.0


def subscribe(
    node: Node, message_type: Any, topic: str, callback: Any, depth: int, best_effort: bool
) -> Subscription:
    """Subscribe without rclpy's own QoS warning, which is out of date once we follow."""
    policy = ReliabilityPolicy.BEST_EFFORT if best_effort else ReliabilityPolicy.RELIABLE
    quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
    profile = QoSProfile(depth=depth, reliability=policy)
    return node.create_subscription(message_type, topic, callback, profile, event_callbacks=quiet)


def silence_findings(node: Node, topic: str, type_name: str) -> dict[str, str]:
    """Name the reason that nothing arrives on a resolved topic."""
    hint = f"; {BEST_EFFORT_FIX}" if is_best_effort(node, topic) else "; check that it is running"
    silent = {"silent": f"{topic} has a publisher, but nothing arrives{hint}"}
    return graph_findings(node, topic, type_name) or silent


class Input:
    """Subscribes reliably unless the publisher is best effort: large clouds need the resends.

    `reliability` gives auto, reliable or best_effort, or None while nothing is wanted.
    """

    def __init__(
        self,
        node: PipelineNode,
        message_type: Any,
        topic: str,
        callback: Callable[[Any], None],
        depth: int,
        reliability: Callable[[], str | None],
    ) -> None:
        self._node, self._type, self._topic, self._depth = node, message_type, topic, depth
        self._callback, self._reliability = callback, reliability
        self._resolved = node.resolve_topic_name(topic)
        self._type_name = type_name_of(message_type)
        self._subscription: Subscription | None = None
        self._best_effort: bool | None = None
        self._heard = time.monotonic()
        self._stamps_ns: deque[int] = deque(maxlen=20)
        self._size_bytes = 0
        self._follow()
        node.every(_FOLLOW_EVERY_S, self._follow)
        node.every(1.0, self._diagnose)

    def _take(self, message: Any) -> None:
        self._heard = time.monotonic()
        self._node.messages_taken += 1
        self._node.health.received()
        if self._best_effort and self._type_name == POINT_CLOUD:
            self._stamps_ns.append(stamp_ns_of(message))
            self._size_bytes = len(message.data)
        with self._node.outliving():
            self._callback(message)

    def _follow(self) -> None:
        reliability = self._reliability()
        best_effort = reliability == "best_effort" if reliability else None
        if reliability == "auto":
            offered = is_best_effort(self._node, self._resolved)
            best_effort = bool(self._best_effort) if offered is None else offered
        if best_effort == self._best_effort:
            return
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        self._subscription, self._best_effort, self._heard = None, best_effort, time.monotonic()
        self._stamps_ns.clear()
        if best_effort is not None:
            arguments = self._type, self._topic, self._take, self._depth, best_effort
            self._subscription = subscribe(self._node, *arguments)

    def _diagnose(self) -> None:
        if self._subscription and time.monotonic() - self._heard > _SILENCE_S:
            findings = silence_findings(self._node, self._resolved, self._type_name)
        else:
            findings = loss_findings(self._stamps_ns, self._size_bytes)
        self._node.health.find_all(findings)
