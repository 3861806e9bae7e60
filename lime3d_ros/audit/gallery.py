"""The objects that the report shows: per kind of finding, the worst frame of the worst tracks."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..model.model import UNKNOWN
from .display.views import View
from .findings import Finding
from .records import Record
from .tracks import Track

Card = dict[str, Any]
_SOUND = "sound"
_RIVAL = {"wrong": "true_class", "disagreement": "other_class", "label_change": "class_before"}
_SOUND_SHELVES = 3  # shelves' worth of objects without findings, so that a short audit shows all


@dataclass
class Gallery:
    """Each shelf maps a track's id to [rank, card], and holds at most `size` of them."""

    size: int
    shelves: dict[str, dict[str, list[Any]]] = field(default_factory=dict)

    def offer(self, card: Card, track: Track) -> None:
        """Keep a card if it is among the worst, or among the clearest without findings."""
        key, record = str(track["id"]), card["record"]
        for shelf in self.shelves.values():
            if key in shelf:
                shelf[key][1]["track"] = track
        ranks = {finding["kind"]: finding["severity"] for finding in card["findings"]}
        clearness = math.log(record["point_count"]) + 100 * (record["class_name"] != UNKNOWN)
        for kind, rank in (ranks or {_SOUND: clearness}).items():
            shelf = self.shelves.setdefault(kind, {})
            if key not in shelf or rank > shelf[key][0]:
                shelf[key] = [rank, card | {"track": track}]

    def trim(self) -> None:
        """Drop what no longer fits. Call it after each frame.

        Classes take turns, so that a common mistake leaves room for a rare one.
        """
        for kind, shelf in self.shelves.items():
            size = self.size * (_SOUND_SHELVES if kind == _SOUND else 1)
            seen: Counter[tuple[str, ...]] = Counter()
            turns = {}
            for key in sorted(shelf, key=lambda key: -shelf[key][0]):
                record = shelf[key][1]["record"]
                classes = record["class_name"], record.get(_RIVAL.get(kind))
                turns[key] = seen[classes] = seen[classes] + 1
            for key in sorted(turns, key=turns.__getitem__)[size:]:
                del shelf[key]

    def cards(self) -> list[Card]:
        """List the cards, worst first."""
        entries = [entry for shelf in self.shelves.values() for entry in shelf.values()]
        entries.sort(key=lambda entry: (-_severity(entry[1]), -entry[0]))
        unique = {(card["track"]["id"], card["position"]): card for _, card in entries}
        return list(unique.values())


def make_card(
    record: Record, findings: Sequence[Finding], views: list[View], position: int = 0
) -> Card:
    """Describe one object for a page. `position` counts the audit's frames."""
    return {
        "record": record,
        "findings": [finding._asdict() for finding in findings],
        "views": views,
        "position": position,
    }


def _severity(card: Card) -> float:
    return card["findings"][0]["severity"] if card["findings"] else 0
