"""Everything an audit remembers between frames. As JSON, it is the checkpoint that resumes it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..clouds.bags.bag import Problems
from .display.views import View
from .findings import findings_of
from .frames import Frame
from .gallery import Gallery, make_card
from .inspection import Inspection
from .records import VERSION, line
from .settings import FindingSettings
from .tally import Tally
from .tracks import Tracker

_PAUSE_NS, _LATEST_NS = 10**9, 2**63 - 1
_PARTS = {"gallery": Gallery, "tally": Tally, "tracker": Tracker}


@dataclass
class Progress:
    """The state after `taken` frames, readable or not. `recordings` say what each has given."""

    gallery: Gallery
    tally: Tally = field(default_factory=Tally)
    tracker: Tracker = field(default_factory=Tracker)
    scene: View | None = None
    recordings: list[dict[str, Any]] = field(default_factory=list)
    taken: int = 0
    overlay_clock: list[int] = field(default_factory=list)

    @classmethod
    def start(cls, gallery: Gallery, recordings: int) -> Progress:
        """Give the state before the first frame."""
        blank = {"frame_id": "", "frames": 0, "frames_with_truth": 0, "unreadable_frames": 0}
        return cls(gallery, recordings=[blank | {"problems": []} for _ in range(recordings)])

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Progress:
        """Undo `state`."""
        return cls(**state | {name: kind(**state[name]) for name, kind in _PARTS.items()})

    def state(self) -> dict[str, Any]:
        """Give JSON values."""
        return vars(self) | {name: vars(getattr(self, name)) for name in _PARTS}

    def absorb(
        self, frame: Frame, inspection: Inspection, model_id: str, thresholds: FindingSettings
    ) -> Iterator[bytes]:
        """Take in the next frame, and give its lines of objects.jsonl."""
        recording, seen = frame.recording, self.recordings[frame.recording]
        self.taken += 1
        problems = seen["problems"] = Problems(seen["problems"])
        for loss in inspection.losses:
            problems.add(f"An object of frame {frame.number} is lost: {loss}.")
        if inspection.fault:
            seen["unreadable_frames"] += 1
            problems.add(f"Frame {frame.number} is lost: {inspection.fault}.")
            return
        if inspection.scene and not self.scene:
            self.scene = inspection.scene | {"recording": recording, "frame": frame.number}
        place = {
            "version": VERSION,
            "model_id": model_id,
            "recording": recording,
            **({"file": frame.file.name} if frame.file else {}),
            "frame": frame.number,
            "offset_s": frame.offset_s,
            "stamp_ns": frame.stamp_ns,
            "frame_id": frame.frame_id,
        }
        objects, records = inspection.objects, []
        followed = self.tracker.follow(objects, [recording, frame.frame_id], frame.offset_s)
        for (own, explanations, views), (track, before) in zip(objects, followed, strict=True):
            findings = findings_of(own, before[0] if before else None, thresholds)
            kinds = [finding.kind for finding in findings]
            record = place | own | {"track_id": track["id"], "findings": kinds}
            record["severity"] = findings[0].severity if findings else 0.0
            if before:
                record["class_before"] = before[0]["class_name"]
            if before and "label_change" in kinds:
                views = [*views, before[1] | {"title": f"frame before, {before[1]['title']}"}]
            for kind in kinds:
                track["findings"][kind] = track["findings"].get(kind, 0) + 1
            self.gallery.offer(make_card(record, findings, views, self.tally.frames), track)
            records.append(record)
            yield line(record, explanations)
        self.gallery.trim()
        self.tally.add(recording, frame.offset_s, records)
        seen["frames"] += 1
        seen["frames_with_truth"] += frame.truth is not None
        seen["frame_id"] = seen["frame_id"] or frame.frame_id

    def overlay_time_ns(self, frame: Frame) -> int:
        """Give the first recording its own times, and let each further one follow the last."""
        recording, shift_ns, end_ns = self.overlay_clock or (frame.recording, 0, 0)
        if recording != frame.recording:
            shift_ns = end_ns + _PAUSE_NS - frame.log_time_ns
        time_ns = min(max(frame.log_time_ns + shift_ns, 0), _LATEST_NS)
        self.overlay_clock = [frame.recording, shift_ns, max(end_ns, time_ns)]
        return time_ns
