"""The replay node: a bag, a folder of scans or the simulator, on `points`."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from rclpy.duration import Duration
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from ..clouds.bags import Recording, open_recording
from ..clouds.cloud import Cloud
from ..clouds.pointcloud2 import pack
from ..clouds.segments import input_kind
from ..clouds.simulator.street import LOOP_S, SimulatorSettings, Street
from ..errors import CloudError
from .base import PipelineNode
from .convert import cloud_message, further_fields
from .settings import ReplaySettings

_SIMULATED_PERIOD_NS = 100_000_000
_WAIT_FOR_SUBSCRIBER_S = 10.0
_WAIT_FOR_RECEIPT = Duration(seconds=8)  # Fast DDS resends lost fragments only every 3 s
_LONGEST_PAUSE_S = 5.0
_FLOAT32_RANGE_M = 10_000.0  # RViz draws only float32, which holds millimetres up to here


@dataclass(frozen=True)
class _Item:
    cloud: Cloud
    frame_id: str
    log_time_ns: int
    stamp_ns: int | None = None  # None: stamp it when it is published
    opens_pass: bool = False


class Replay(PipelineNode):
    """Publishes clouds on time, reading each while it waits for its turn."""

    def __init__(self) -> None:
        super().__init__("replay")
        settings = self.settings[ReplaySettings]
        # Made once: large blocks that moved with each pass would fragment the heap.
        if settings.bag:
            one_pass = partial(self._read, open_recording(settings.bag, settings.topic))
        else:
            one_pass = partial(_simulate, Street(self.settings[SimulatorSettings]))
        self._items = _passes(one_pass, settings)
        self._next = next(self._items)
        is_scan = not settings.route or input_kind(self._next.cloud) == "scan"
        self._publisher = self.output(PointCloud2, "points" if is_scan else "segments", depth=10)
        simulated_time = self.get_parameter("use_sim_time").value
        self._clock_publisher = (
            self.create_publisher(Clock, "/clock", 1) if simulated_time else None
        )
        self._created = self._due = time.monotonic()
        self._started = False
        self._period_s = 0.1

    def idle_s(self) -> float:
        """Wait for the next cloud's time and, briefly, for a first subscriber."""
        now = time.monotonic()
        if not self._started:
            waiting = now - self._created < _WAIT_FOR_SUBSCRIBER_S
            if waiting and not self._publisher.get_subscription_count():
                self._due = now + 0.25  # for the other side to finish connecting
                return 0.02
        return max(self._due - now, 0.0)

    def work(self) -> None:
        """Publish one cloud and read the next."""
        item, self._started, woken = self._next, True, time.monotonic()
        stamp_ns = item.stamp_ns
        if stamp_ns is None:
            stamp_ns = item.log_time_ns if self._clock_publisher else time.time_ns()
        header = Header(stamp=Time(nanoseconds=max(stamp_ns, 0)).to_msg(), frame_id=item.frame_id)
        if self._clock_publisher:
            self._clock_publisher.publish(Clock(clock=header.stamp))
        points = item.cloud.points
        if points.dtype == np.float64 and np.abs(points).max(initial=0) < _FLOAT32_RANGE_M:
            points = points.astype(np.float32)
        packed = pack(points, further_fields(item.cloud))
        self._publisher.publish(cloud_message(header, packed))
        self.health.published(woken)
        if (following := next(self._items, None)) is None:
            self._publisher.wait_for_all_acked(_WAIT_FOR_RECEIPT)
            self.get_logger().info("reached the end")
            self.finished = True
            return
        self._next = following
        if rate_hz := self.settings[ReplaySettings].rate_hz:
            self._period_s = 1 / rate_hz
        elif following.log_time_ns > item.log_time_ns:
            self._period_s = min((following.log_time_ns - item.log_time_ns) / 1e9, _LONGEST_PAUSE_S)
        else:
            self._period_s = 0.1 if following.opens_pass else 0.0
        self._due = max(self._due + self._period_s, woken)

    def _read(self, recording: Recording) -> Iterator[_Item]:
        for scan in recording:
            try:
                cloud = scan.cloud()
            except CloudError as error:
                self.refuse(error)
                continue
            stamp_ns = scan.stamp_ns if recording.bag else None
            yield _Item(cloud, scan.frame_id, scan.log_time_ns, stamp_ns)
        for problem in recording.problems:
            self.health.find("damaged", problem)


def _simulate(street: Street) -> Iterator[_Item]:
    for time_ns in range(0, round(LOOP_S * 1e9), _SIMULATED_PERIOD_NS):
        yield _Item(Cloud.from_array(street.scan(time_ns / 1e9).points), "lidar", time_ns)


def _passes(one_pass: Callable[[], Iterator[_Item]], settings: ReplaySettings) -> Iterator[_Item]:
    while True:
        count = 0
        for count, item in enumerate(one_pass(), 1):
            yield replace(item, opens_pass=count == 1)
        if not count:
            raise CloudError(f"{settings.bag}: holds no readable cloud")
        if not settings.loop:
            return
