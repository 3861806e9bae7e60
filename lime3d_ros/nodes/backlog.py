"""Frames that wait their turn, and checks of their clouds at most once a second."""

from __future__ import annotations

import math
import time
from collections import deque
from dataclasses import dataclass

from sensor_msgs.msg import PointCloud2

from ..arrays import Array
from ..clouds.bursts import QUIET_S, continues_burst
from ..pipeline.findings import cloud_findings
from .convert import stamp_ns
from .health import Health

_STALE_S = 0.25
_LONGEST_BURST_S = 1.0


@dataclass
class Waiting:
    """One frame's messages. `due` is the monotonic time at which it counts as complete."""

    messages: list[PointCloud2]
    arrived: float
    due: float


class Backlog:
    """Keeps every frame through a hiccup, and drops the oldest under lasting overload."""

    def __init__(self, health: Health) -> None:
        self._health = health
        self._frames: deque[Waiting] = deque()
        self._checked = -math.inf

    def add(self, message: PointCloud2, one_object: bool = False) -> None:
        """Queue a frame or, for one object, a part of one."""
        now = time.monotonic()
        due = now + QUIET_S * one_object
        last = self._frames[-1] if self._frames else None
        if last and one_object and 0 < last.due - last.arrived < _LONGEST_BURST_S:
            ends = [(stamp_ns(m.header), m.header.frame_id) for m in (last.messages[-1], message)]
            if continues_burst(len(last.messages), *ends):
                last.messages.append(message)
                last.due = due
                return
        self._frames.append(Waiting([message], now, due))

    def idle_s(self) -> float:
        """Say how long until a frame is complete."""
        if len(self._frames) == 1:
            return max(self._frames[0].due - time.monotonic(), 0.0)
        return 0.0 if self._frames else math.inf

    def pop(self) -> Waiting:
        """Take the oldest frame that is not stale, or else the newest complete one."""
        now = time.monotonic()
        frames = self._frames
        while len(frames) > 1 and frames[1].due <= now and now - frames[0].due > _STALE_S:
            frames.popleft()
            self._health.dropped("overload")
            self._health.find(
                "overload", "frames arrive faster than they are handled; dropping some"
            )
        return frames.popleft()

    def check(self, points: Array, kind: str, up: str) -> None:
        """Look for a wrong unit, up axis or kind of input."""
        if time.monotonic() - self._checked >= 1.0:
            self._checked = time.monotonic()
            self._health.find_all(cloud_findings(points, kind, up))
