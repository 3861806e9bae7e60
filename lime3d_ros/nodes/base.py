"""What all nodes share: parameters, diagnostics, outputs, and outliving any message."""

from __future__ import annotations

import math
import re
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSPolicyKind
from rclpy.qos_overriding_options import QoSOverridingOptions

from ..errors import Lime3dError
from .health import ERROR, Health
from .parameters import Parameters
from .settings import PARAMETERS

_OVERRIDABLE = (
    QoSPolicyKind.RELIABILITY,
    QoSPolicyKind.DURABILITY,
    QoSPolicyKind.HISTORY,
    QoSPolicyKind.DEPTH,
)
_QUIET_SPINS = 2  # a timer or /clock may take one turn while messages still wait
_LONGEST_BACKLOG_S = 1.0  # under a flood, work still gets a turn


class PipelineNode(Node):
    """Callbacks only queue messages. `work` runs whenever `idle_s` is zero."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.finished = self.working = False
        self.messages_taken = 0
        self.settings = Parameters(self, PARAMETERS[name])
        self.health = Health(self)
        self.every(1.0, self.report)

    def every(self, period_s: float, callback: Callable[[], None]) -> None:
        """Start a timer that also runs while simulated time stands still."""
        self.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def output(self, message_type: Any, topic: str, depth: int = 5) -> Publisher:
        """Create a reliable publisher, whose QoS the `qos_overrides` parameters can change."""
        options = QoSOverridingOptions(policy_kinds=_OVERRIDABLE)
        return self.create_publisher(message_type, topic, depth, qos_overriding_options=options)

    def report(self) -> None:
        """Publish diagnostics."""
        self.health.report()

    def idle_s(self) -> float:
        """Say how long until there is work, if no message comes."""
        return math.inf

    def work(self) -> None:
        """Handle one frame."""

    def close(self) -> None:
        """Release what the node holds beyond ROS entities."""

    def after_shutdown(self) -> None:
        """Act once the node has left the ROS graph."""

    def take_backlog(self, spin_once: Callable[[], None]) -> None:
        """Run callbacks until no input message waits."""
        quiet, stop = 0, time.monotonic() + _LONGEST_BACKLOG_S
        while quiet < _QUIET_SPINS and time.monotonic() < stop:
            taken = self.messages_taken
            spin_once()
            quiet = quiet + 1 if taken == self.messages_taken else 0

    def work_safely(self) -> None:
        """Work, if there is any."""
        try:
            self.working = True
            if not self.finished and not self.idle_s():
                with self.outliving():
                    self.work()
        finally:
            self.working = False

    @contextmanager
    def outliving(self) -> Iterator[None]:
        """Turn any failure on a message into a finding."""
        try:
            yield
        except Lime3dError as error:
            self.refuse(error)
        except Exception:
            self.health.dropped("failure")
            self.health.find("failure", f"a frame failed:\n{traceback.format_exc()}", ERROR)

    def refuse(self, error: Lime3dError) -> None:
        """Report an unusable message. Each kind of fault is logged, whatever its numbers."""
        self.health.dropped("bad_input")
        self.health.find(re.sub(r"[\d,]+", "", str(error))[:40], f"dropped a message: {error}")
