"""Following objects from frame to frame, so that a changed label is noticed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Array
from ..pipeline.matching import match
from .display.views import View
from .inspection import Inspected
from .records import Record

MAX_GAP_S = 0.55
_REACH_M, _MOST_SENSOR_TRAVEL_M = 1.5, 4.0
# A segment that grows more than this has merged with another, or come out of hiding.
_MOST_GROWTH, _SIZE_SLACK_M = 1.5, 0.3
_CROWD, _LEAST_MATCHED = 10, 0.2
_RUNS_KEPT = 8

Track = dict[str, Any]
"""`id`; `frames` seen; `findings` counted by kind; the latest `labels` as [class, frames]."""


@dataclass
class Tracker:
    """The objects of the last frame, each as [record, view, track]."""

    tracks_made: int = 0
    place: list[Any] = field(default_factory=list)
    offset_s: float = 0.0
    last: list[list[Any]] = field(default_factory=list)

    def follow(
        self, objects: Sequence[Inspected], place: list[Any], offset_s: float
    ) -> list[tuple[Track, tuple[Record, View] | None]]:
        """Give each object its track, and its record and view of the frame before, if any.

        Tracks end where the `place` (recording and frame id) changes, or frames are far apart.
        """
        last = (
            self.last if place == self.place and 0 <= offset_s - self.offset_s <= MAX_GAP_S else []
        )
        pairs = _pair([record for record, _, _ in last], [each.record for each in objects])
        followed: list[tuple[Track, tuple[Record, View] | None]] = []
        self.place, self.offset_s, self.last = place, offset_s, []
        for each, earlier in zip(objects, pairs, strict=True):
            track = last[earlier][2] if earlier >= 0 else self._new_track()
            _extend(track, each.record["class_name"])
            followed.append((track, (last[earlier][0], last[earlier][1]) if earlier >= 0 else None))
            self.last.append([each.record, each.views[0], track])
        return followed

    def _new_track(self) -> Track:
        self.tracks_made += 1
        return {"id": self.tracks_made - 1, "frames": 0, "findings": {}, "labels": []}


def _extend(track: Track, class_name: str) -> None:
    runs = track["labels"]
    if not runs or runs[-1][0] != class_name:
        runs[:] = [*runs[1 - _RUNS_KEPT :], [class_name, 0]]
    runs[-1][1] += 1
    track["frames"] += 1


def _pair(before: Sequence[Record], now: Sequence[Record]) -> list[int]:
    """Give each record of `now` its index in `before`, or -1."""
    if not before or not now:
        return [-1] * len(now)
    old, new = _column(before, "centre"), _column(now, "centre")
    # Most things stand still, so their common shift is the sensor's own motion.
    rough = match(old, new, _MOST_SENSOR_TRAVEL_M)
    moves = (new - old[rough])[rough >= 0]
    shift = np.median(moves, axis=0) if len(moves) >= 3 else 0
    earlier = match(old + shift, new, _REACH_M)
    counts = np.array([_column(before, "point_count")[earlier], _column(now, "point_count")])
    sizes = np.array([_column(before, "size")[earlier], _column(now, "size")])
    alike = counts.max(axis=0) <= _MOST_GROWTH * counts.min(axis=0)
    alike &= (sizes.max(axis=0) <= _MOST_GROWTH * sizes.min(axis=0) + _SIZE_SLACK_M).all(axis=1)
    earlier = np.where(alike, earlier, -1)
    # In a crowd of which few match, those match by chance: the frames are not a sequence.
    crowd = min(len(before), len(now))
    cut = crowd >= _CROWD and (earlier >= 0).sum() < _LEAST_MATCHED * crowd
    return [-1] * len(now) if cut else earlier.tolist()


def _column(records: Sequence[Record], name: str) -> Array:
    return np.array([record[name] for record in records])
