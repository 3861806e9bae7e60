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
_LEAST_QUIET_S, _MOST_QUIET_S = 0.03, 0.5
_REMEMBERED_BURSTS = 20


class Arrival(NamedTuple):
    """A cloud's header, and when it was received."""

    stamp_ns: int
    frame_id: str
    received_s: float


def continues_burst(size: int, last: Arrival, new: Arrival) -> bool:
    """Say whether a cloud joins the `size` before it. Without stamps, only a pause parts frames."""
    return (
        size < MAX_OBJECTS
        and last.frame_id == new.frame_id
        and 0 <= new.stamp_ns - last.stamp_ns <= _SAME_FRAME_NS
        and (new.stamp_ns != 0 or new.received_s - last.received_s <= _LEAST_QUIET_S)
    )


class Patience:
    """Learns how long a live publisher pauses within a burst, and so when a burst is over."""

    def __init__(self) -> None:
        self._pauses_s = deque([0.0], maxlen=_REMEMBERED_BURSTS)
        self._last: Arrival | None = None
        self._pause_s = 0.0

    def quiet_s(self, new: Arrival) -> float:
        """Note a cloud, and give the silence after it that ends its burst."""
        if self._last and continues_burst(0, self._last, new):
            self._pause_s = max(self._pause_s, new.received_s - self._last.received_s)
        else:
            # A pause counts only now: a publisher whose stamp never moves sends no bursts.
            self._pauses_s.append(self._pause_s)
            self._pause_s = 0.0
        self._last = new
        return min(max(2 * max(self._pauses_s), _LEAST_QUIET_S), _MOST_QUIET_S)


def is_one_object(cloud: Cloud, id_field: str = "") -> bool:
    """Say whether a cloud has no ids, or one id for all its points."""
    name = find_id_field(cloud.columns, id_field)
    return name is None or _only_id(cloud, name) is not None


def join_burst(clouds: Sequence[Cloud], id_field: str | None, fields: Sequence[str]) -> Segments:
    """Make a frame of one-object clouds. They keep their ids, if each has another."""
    if not (clouds := [cloud for cloud in clouds if len(cloud.points)]):
        return Segments.none()
    joined = Segments.join([cloud.with_fields(fields) for cloud in clouds])
    ids = [_only_id(cloud, id_field) if id_field else None for cloud in clouds]
    distinct = None not in ids and len(set(ids)) == len(ids)
    return replace(joined, ids=np.array(ids, np.uint32)) if distinct else joined


def _only_id(cloud: Cloud, id_field: str) -> int | None:
    if id_field not in cloud.columns or not len(cloud.points):
        return None
    ids = cloud.field(id_field)
    return int(ids[0]) if 0 <= ids.min() == ids.max() < 2**32 and not ids[0] % 1 else None
