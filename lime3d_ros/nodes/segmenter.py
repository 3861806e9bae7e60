"""The segmenter node: `points` in, `segments` out."""

from __future__ import annotations

from sensor_msgs.msg import PointCloud2

from ..arrays import take_rows
from ..clouds.pointcloud2 import pack
from ..clouds.segmenter import SegmenterSettings, segment_rows
from ..clouds.segments import FrameSettings
from ..errors import CloudError
from .backlog import Backlog
from .base import PipelineNode
from .convert import cloud_message, further_fields
from .inputs import Input
from .settings import SubscriptionSettings


class Segmenter(PipelineNode):
    """Publishes each scan's objects, with all the scan's fields and a `segment_id`."""

    def __init__(self) -> None:
        super().__init__("segmenter")
        self._segments = self.output(PointCloud2, "segments")
        self._backlog = Backlog(self.health)
        Input(self, PointCloud2, "points", self._backlog.add, 5, self._reliability)

    def _reliability(self) -> str:
        return self.settings[SubscriptionSettings].reliability

    def idle_s(self) -> float:
        """Wait for a scan."""
        return self._backlog.idle_s()

    def work(self) -> None:
        """Segment the next scan."""
        waiting = self._backlog.pop()
        (cloud,) = waiting.clouds
        settings, up = self.settings[SegmenterSettings], self.settings[FrameSettings].up
        try:
            if len(cloud.require_points().points) < settings.min_points:
                raise CloudError(f"too few points for a scan: {len(cloud.points)}")
        except CloudError as error:
            # Still a frame, so that the last objects do not stay on show.
            self.health.find(str(error)[:8], f"no objects: {error}")
        rows, ids = segment_rows(cloud.points, settings, up)
        fields = further_fields(cloud, rows)
        packed = pack(take_rows(cloud.points, rows), fields | {"segment_id": ids})
        self._segments.publish(cloud_message(waiting.header, packed))
        self.health.published(waiting.arrived)
        self.health.values |= {"invalid_points": cloud.dropped, "segmented_points": len(rows)}
        self._backlog.check(cloud.points, "scan", up)
