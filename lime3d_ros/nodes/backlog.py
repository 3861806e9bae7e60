"""Frames that wait their turn, and checks of their clouds at most once a second."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from ..arrays import Array
from ..clouds.bursts import LONGEST_BURST_S, Arrival, Patience, continues_burst
from ..clouds.cloud import Cloud
from ..clouds.pointcloud2 import decode, stamp_ns_of
from ..pipeline.findings import cloud_findings
from .health import Health

_STALE_S = 0.25


@dataclass
class Waiting:
    """One frame's clouds. `due` is the monotonic time at which it counts as complete."""

    header: Header
    clouds: list[Cloud]
    arrived: float
    due: float


class Backlog:
    """Keeps every frame through a hiccup, and drops the oldest under lasting overload.

    `is_part` says whether a cloud is one object of a burst, and not a whole frame.
    """

    def __init__(self, health: Health, is_part: Callable[[Cloud], bool] = lambda _: False) -> None:
        self._health, self._is_part = health, is_part
        self._frames: deque[Waiting] = deque()
        self._patience = Patience()
        self._last_part: Arrival | None = None
        self._checked = -math.inf

    def add(self, message: PointCloud2) -> None:
        """Decode and queue a frame, or a part of one."""
        now, cloud = time.monotonic(), decode(message)
        part, due = None, now
        if self._is_part(cloud):
            part = Arrival(stamp_ns_of(message), message.header.frame_id, now)
            due += self._patience.quiet_s(part)
        if part and (burst := self._burst_of(part)):
            burst.clouds.append(cloud)
            burst.due = due
        else:
            self._frames.append(Waiting(message.header, [cloud], now, due))
            self._drop_stale()
        self._last_part = part

    def _burst_of(self, part: Arrival) -> Waiting | None:
        if not self._frames or not self._last_part:
            return None
        last = self._frames[-1]
        recent = self._last_part.received_s - last.arrived < LONGEST_BURST_S
        return last if recent and continues_burst(len(last.clouds), self._last_part, part) else None

    def idle_s(self) -> float:
        """Say how long until a frame is complete."""
        if len(self._frames) == 1:
            return max(self._frames[0].due - time.monotonic(), 0.0)
        return 0.0 if self._frames else math.inf

    def pop(self) -> Waiting:
        """Take the oldest frame that is not stale, or else the newest complete one."""
        self._drop_stale()
        return self._frames.popleft()

    def _drop_stale(self) -> None:
        now, frames = time.monotonic(), self._frames
        while len(frames) > 1 and frames[1].due <= now and now - frames[0].due > _STALE_S:
            frames.popleft()
            self._health.dropped("overload")
            self._health.find(
                "overload", "frames arrive faster than they are handled; dropping some"
            )

    def check(self, points: Array, kind: str, up: str) -> None:
        """Look for a wrong unit, up axis or kind of input."""
        if time.monotonic() - self._checked >= 1.0:
            self._checked = time.monotonic()
            self._health.find_all(cloud_findings(points, kind, up))
