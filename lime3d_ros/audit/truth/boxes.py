"""Which true object each segment belongs to."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...clouds.axes import to_z_up
from ...clouds.segments import Segments

_MARGIN_M = 0.2  # boxes are drawn tightly, and returns are noisy
_LEAST_INSIDE = 0.5
_POINTS_TRIED = 64


@dataclass(frozen=True)
class TrueBoxes:
    """One frame's truth: `rows` (B, 8) hold x, y, z, length, width, height, yaw and segment id.

    A row has a box or a segment id; the other is NaN.
    """

    class_names: list[str]
    rows: Array

    def classes_of(self, segments: Segments, up: str) -> list[str | None]:
        """Give each segment the class of its id, or of the box that holds most of its points.

        Of boxes that hold equally many, such as a person's under a tree's, the smallest counts.
        """
        if not np.isnan(self.rows[:, 7]).any():
            by_id = dict(zip(self.rows[:, 7].tolist(), self.class_names, strict=True))
            return [by_id.get(segment_id) for segment_id in segments.ids.tolist()]
        order = np.argsort(self.rows[:, 3:6].prod(axis=1), kind="stable")
        rows = self.rows[order]
        centres, reach = to_z_up(rows[:, :3], up), rows[:, 3:6] / 2 + _MARGIN_M
        cos, sin = np.cos(rows[:, 6]), np.sin(rows[:, 6])
        classes: list[str | None] = []
        for points in segments:
            tried = to_z_up(points[:: -(-len(points) // _POINTS_TRIED), :3], up)
            x, y, z = tried.T[:, :, None] - centres.T[:, None]
            inside = (np.abs(x * cos + y * sin) <= reach[:, 0]) & (np.abs(z) <= reach[:, 2])
            shares = (inside & (np.abs(y * cos - x * sin) <= reach[:, 1])).mean(axis=0)
            best = int(shares.argmax())
            classes.append(self.class_names[order[best]] if shares[best] >= _LEAST_INSIDE else None)
        return classes
