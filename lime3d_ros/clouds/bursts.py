"""Clouds of one object each: which of them are one frame, and that frame's segments."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .cloud import Cloud
from .segments import MAX_OBJECTS, Segments, find_id_field

# Segmenters give a burst one stamp, or add a millisecond per object. Scans are further apart.
_SAME_FRAME_NS = 5_000_000
LONGEST_BURST_S = 1.0
PAUSE_S = 0.03
"""Silence that parts two frames, where their stamps cannot."""
_MOST_QUIET_S = 0.5
_REMEMBERED_BURSTS = 20
_NO_OBJECT = -1


class Arrival(NamedTuple):
    """A cloud's header, and when it was received."""

    stamp_ns: int
    frame_id: str
    received_s: float


def continues_burst(size: int, last: Arrival, new: Arrival) -> bool:
    """Say whether, by its header, a cloud joins the `size` before it."""
    close = 0 <= new.stamp_ns - last.stamp_ns <= _SAME_FRAME_NS
    return close and last.frame_id == new.frame_id and size < MAX_OBJECTS


def is_stuck(first: Arrival, new: Arrival) -> bool:
    """Say whether the stamps since `first` tell nothing: they are unset, or outlast any burst."""
    return not new.stamp_ns or new.received_s - first.received_s > LONGEST_BURST_S


class Patience:
    """Learns how long a live publisher pauses within a burst, and so when a burst is over."""

    def __init__(self) -> None:
        self._pauses_s = deque([0.0], maxlen=_REMEMBERED_BURSTS)
        self._first = self._last = Arrival(0, "", 0.0)
        self._pause_s = 0.0

    def quiet_s(self, new: Arrival) -> float:
        """Note a cloud, and give the silence after it that ends its burst."""
        if continues_burst(0, self._last, new):
            self._pause_s = max(self._pause_s, new.received_s - self._last.received_s)
        else:
            # Only now is it known that the pauses were within one frame.
            self._pauses_s.append(0.0 if is_stuck(self._first, self._last) else self._pause_s)
            self._first, self._pause_s = new, 0.0
        self._last = new
        if is_stuck(self._first, new):
            return PAUSE_S
        return min(max(2 * max(self._pauses_s), PAUSE_S), _MOST_QUIET_S)


def is_burst_part(cloud: Cloud, id_field: str = "") -> bool:
    """Say whether a cloud has no ids, or holds at most one object by them."""
    name = find_id_field(cloud.columns, id_field)
    return name is None or _only_id(cloud, name) is not None


def join_burst(clouds: Sequence[Cloud], id_field: str | None, fields: Sequence[str]) -> Segments:
    """Make a frame of a burst's objects, with their ids if each has one. None ignores all ids."""
    objects, ids = [], []
    for cloud in clouds:
        name = None if id_field is None else find_id_field(cloud.columns, id_field)
        own = _only_id(cloud, name) if name else None
        if len(cloud.points) and own != _NO_OBJECT:
            objects.append(cloud.with_fields(fields))
            ids.append(own)
    if not objects:
        return Segments.none()
    joined = Segments.join(objects)
    return joined if None in ids else replace(joined, ids=np.array(ids, np.uint32))


def _only_id(cloud: Cloud, id_field: str) -> int | None:
    """Give the id of all points, `_NO_OBJECT` if no point has one, and else None."""
    if id_field not in cloud.columns:
        return None
    ids = cloud.field(id_field)
    with np.errstate(invalid="ignore"):
        if not (ids >= 0).any():
            return _NO_OBJECT
        return int(ids[0]) if ids.min() == ids.max() < 2**32 and not ids[0] % 1 else None
