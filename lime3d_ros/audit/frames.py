"""From a recording's clouds to the frames that are audited."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ..clouds.bags import Recording, Scan
from ..clouds.bursts import PAUSE_S, Arrival, continues_burst, is_burst_part, is_stuck
from ..clouds.cloud import Cloud
from ..errors import CloudError
from .settings import RangeSettings
from .truth.boxes import TrueBoxes

_DISORDER_S = 5.0  # a bag's messages may be stored this far out of order


@dataclass(frozen=True)
class Frame:
    """One scan, one cloud of segments, or a burst of clouds that are one object each.

    `number` counts the recording's frames from 0, and `offset_s` its time from the first.
    """

    kind: str
    number: int
    stamp_ns: int
    frame_id: str
    log_time_ns: int
    offset_s: float
    parts: tuple[Scan | Cloud | CloudError, ...]
    file: Path | None = None
    recording: int = 0
    truth: TrueBoxes | None = None
    wants_scene: bool = False

    def decoded(self) -> tuple[list[Cloud], list[CloudError]]:
        """Give the parts that can be decoded, and what is wrong with the others."""
        clouds, errors = [], []
        for part in self.parts:
            try:
                found = part.cloud() if isinstance(part, Scan) else part
            except CloudError as error:
                found = error
            if isinstance(found, Cloud):
                clouds.append(found)
            else:
                errors.append(found)
        return clouds, errors

    def portable(self) -> Frame:
        """Read any file now, for a machine that does not see it."""
        return replace(self, parts=tuple(itertools.chain(*self.decoded()))) if self.file else self


def first_cloud(recording: Recording) -> Cloud:
    """Give the first cloud that has points. It decides what kind of input the recording is."""
    fault = None
    for scan in recording:
        try:
            return scan.cloud().require_points()
        except CloudError as error:  # noqa: PERF203
            fault = fault or str(error)
    fault = fault or " ".join(recording.problems) or f"{recording.topic} has no messages"
    raise CloudError(f"{recording.path}: no cloud can be used: {fault}")


def select_frames(
    recording: Recording, kind: str, id_field: str, settings: RangeSettings
) -> Iterator[Frame]:
    """Give every n-th frame of the time range."""
    frames = _frames(recording, kind, id_field)
    if settings.end_s:
        frames = itertools.takewhile(lambda f: f.offset_s < settings.end_s + _DISORDER_S, frames)
        frames = (frame for frame in frames if frame.offset_s < settings.end_s)
    if settings.start_s:
        frames = (frame for frame in frames if frame.offset_s >= settings.start_s)
    return itertools.islice(frames, 0, None, settings.every)


def _frames(recording: Recording, kind: str, id_field: str) -> Iterator[Frame]:
    start_ns = None
    for number, parts in enumerate(_bursts(recording, kind, id_field)):
        first = parts[0]
        start_ns = first.log_time_ns if start_ns is None else start_ns
        offset_s = (first.log_time_ns - start_ns) / 1e9
        place = (number, first.stamp_ns, first.frame_id, first.log_time_ns, offset_s)
        yield Frame(kind, *place, parts, first.source if isinstance(first.source, Path) else None)


def _bursts(recording: Recording, kind: str, id_field: str) -> Iterator[tuple[Scan, ...]]:
    """Give each frame's clouds: those with close stamps or, if these are stuck, close log times."""
    held: list[Scan] = []
    first = last = None
    pauses = [0]  # the places in `held` that follow a silence
    for scan in recording:
        new = Arrival(scan.stamp_ns, scan.frame_id, scan.log_time_ns / 1e9)
        # Checking decodes a cloud. One that has joined another was checked then.
        unchecked = [*held, scan] if last is first else [scan]
        if last and not (
            continues_burst(len(held), last, new)
            and all(_is_part(each, kind, id_field) for each in unchecked)
        ):
            yield tuple(held)
            held, first, pauses = [], None, [0]
        elif last and new.received_s - last.received_s > PAUSE_S:
            pauses.append(len(held))
        held.append(scan)
        first, last = first or new, new
        if is_stuck(first, new):
            yield from (tuple(held[start:end]) for start, end in itertools.pairwise(pauses))
            held, pauses = held[pauses[-1] :], [0]
    if held:
        yield tuple(held)


def _is_part(scan: Scan, kind: str, id_field: str) -> bool:
    try:
        return is_burst_part(scan.cloud(), id_field) if kind == "segments" else kind == "object"
    except CloudError:
        return True  # its stamp places it
