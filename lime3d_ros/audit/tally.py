"""The audit's counts and its timeline. Both stay small however long it runs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..methods.explanation import RELIABLE
from ..model.model import UNKNOWN
from .findings import KINDS
from .records import Record

MAX_BINS = 240
# The objects that each share is taken of.
_OUT_OF = dict.fromkeys((*KINDS, RELIABLE), "recognised") | {
    "wrong": "with_truth",
    "disagreement": "compared",
    "label_change": "followed",
}


@dataclass
class Tally:
    """Counts over all frames so far. A timeline bin holds up to `bin_frames` frames."""

    frames: int = 0
    counts: dict[str, int] = field(default_factory=dict)
    verdicts: dict[str, int] = field(default_factory=dict)
    classes: dict[str, dict[str, int]] = field(default_factory=dict)
    confusion: dict[str, dict[str, int]] = field(default_factory=dict)
    bin_frames: int = 1
    bins: list[dict[str, Any]] = field(default_factory=list)

    def add(self, recording: int, offset_s: float, records: Sequence[Record]) -> None:
        """Count a frame."""
        if self.frames == MAX_BINS * self.bin_frames:
            self._halve_bins()
        if self.frames % self.bin_frames == 0:
            self.bins.append({"recording": recording, "offset_s": offset_s, "counts": {}})
        self.frames += 1
        _count(self.bins[-1]["counts"], "frames")
        for record in records:
            name, findings = record["class_name"], record["findings"]
            groups = {
                "objects": True,
                "recognised": name != UNKNOWN,
                RELIABLE: name != UNKNOWN and record["verdict"] == RELIABLE,
                "with_findings": bool(findings),
                "with_truth": "true_class" in record,
                "compared": "other_class" in record,
                "followed": "class_before" in record,
            }
            _count(self.counts, *findings, *(group for group, member in groups.items() if member))
            _count(self.verdicts, record["verdict"])
            _count(self.classes.setdefault(name, {}), "objects", *findings)
            _count(self.bins[-1]["counts"], "objects", *findings[:1])
            _count(self.bins[-1]["counts"], *(f"any_{kind}" for kind in findings))
            if "true_class" in record:
                _count(self.confusion.setdefault(record["true_class"], {}), name)

    def _halve_bins(self) -> None:
        for first, second in zip(self.bins[::2], self.bins[1::2], strict=True):
            for name, count in second["counts"].items():
                first["counts"][name] = first["counts"].get(name, 0) + count
        self.bins, self.bin_frames = self.bins[::2], 2 * self.bin_frames

    def summary(self) -> dict[str, Any]:
        """Give the figures of summary.json. A share of no objects is None."""
        groups = ("objects", "recognised", "with_findings", "with_truth", "compared", "followed")
        counts = dict.fromkeys((*groups, *_OUT_OF), 0) | self.counts
        return {
            "frames": self.frames,
            **{group: counts[group] for group in groups},
            "findings": {kind: counts[kind] for kind in KINDS},
            "shares": {
                name: counts[name] / counts[whole] if counts[whole] else None
                for name, whole in _OUT_OF.items()
            },
            "verdicts": self.verdicts,
            "classes": self.classes,
            "confusion": self.confusion,
        }


def _count(counts: dict[str, int], *names: str) -> None:
    for name in names:
        counts[name] = counts.get(name, 0) + 1
