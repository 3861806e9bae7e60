"""What is wrong with an object's label, how badly, and in what words."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from ..model.model import UNKNOWN
from .records import Record
from .settings import FindingSettings

KINDS = ("wrong", "disagreement", "label_change", "fragile", "ground", "low_confidence")
_WELL_SEEN_POINTS = 500


class Finding(NamedTuple):
    """One of `KINDS`, a severity from 0 to 1 that orders the report, and a plain sentence."""

    kind: str
    severity: float
    sentence: str


def findings_of(record: Record, before: Record | None, settings: FindingSettings) -> list[Finding]:
    """List an object's findings, worst first. `before` is its record of the frame before.

    A mistake is worse the surer the model was, and the more points it had to go by.
    """
    seen = min(math.log(record["point_count"]) / math.log(_WELL_SEEN_POINTS), 1)
    findings = [
        Finding(kind, round(severity * (0.6 + 0.4 * seen), 4), sentence)
        for kind, severity, sentence in (*_conflicts(record, before), *_doubts(record, settings))
    ]
    return sorted(findings, key=lambda finding: -finding.severity)


def _conflicts(record: Record, before: Record | None) -> Iterator[tuple[str, float, str]]:
    """Find what contradicts the label. A conflict with `unknown` is the lesser one."""
    name, sure = record["class_name"], record["probability"]
    label = f"{name} ({sure:.2f})"

    def weight(other: object) -> float:
        return 0.75 if UNKNOWN in (name, other) else 1

    if (truth := record.get("true_class", name)) != name:
        yield "wrong", 0.7 + 0.3 * sure * weight(truth), f"Labelled {label}, but it is {truth}."
    if (other := record.get("other_class", name)) != name:
        theirs = record["other_probability"]
        sentence = f"This model says {label}; the other says {other} ({theirs:.2f})."
        yield "disagreement", (0.5 + 0.4 * min(sure, theirs)) * weight(other), sentence
    if before and (earlier := before["class_name"]) != name:
        was = before["probability"]
        sentence = f"The label changed from {earlier} ({was:.2f}) to {label} between two frames."
        yield "label_change", (0.35 + 0.45 * min(sure, was)) * weight(earlier), sentence


def _doubts(record: Record, settings: FindingSettings) -> Iterator[tuple[str, float, str]]:
    """Find what weakens a recognised label."""
    name, sure = record["class_name"], record["probability"]
    if name == UNKNOWN:
        return
    share, ground = record["removal_share"], record["ground_share"]
    if share is not None and share <= settings.small_part:
        part = f"{share * 100:.1f} %" if share < 0.0995 else f"{share * 100:.0f} %"
        after = record["class_after_removal"]
        sentence = f"Removing {part} of the points turns {name} ({sure:.2f}) into {after}."
        smallness = 1 - share / (2 * settings.small_part)
        yield "fragile", 0.15 + 0.6 * sure**2 * smallness, sentence
    if ground >= settings.ground_evidence:
        sentence = (
            f"{ground * 100:.0f} % of the evidence for {name} lies on what looks like ground."
        )
        yield "ground", 0.3 + 0.4 * ground, sentence
    if sure < settings.low_confidence:
        yield (
            "low_confidence",
            0.1 + 0.4 * (1 - sure),
            f"The model is only {sure:.2f} sure of {name}.",
        )
