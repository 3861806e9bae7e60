"""Telling when clouds of one object each belong to the same frame."""

from __future__ import annotations

from .segments import MAX_OBJECTS

# Segmenters give a burst one stamp, or add a millisecond per object. Scans are further apart.
_SAME_FRAME_NS = 5_000_000
QUIET_S = 0.03
"""A burst is over after this long without a message."""


def continues_burst(size: int, last: tuple[int, str], new: tuple[int, str]) -> bool:
    """Say whether a cloud joins the `size` before it. Each is given as (stamp_ns, frame_id)."""
    return size < MAX_OBJECTS and last[1] == new[1] and 0 <= new[0] - last[0] <= _SAME_FRAME_NS
