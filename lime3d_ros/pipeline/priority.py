"""Which objects are explained, and which go first when time is short."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..model.model import UNKNOWN
from ..settings import Settings, setting, split_names
from .labelling import LabelledFrame
from .matching import match

_PATIENCE_FRAMES = {False: 2, True: 20}  # by whether the object is unknown
_CLICK_REACH_M = 1.0
_FOLLOW_REACH_M = 3.0


@dataclass(frozen=True)
class SelectionSettings(Settings):
    """The filter and the priority."""

    classes: str = setting("", "Explain only these classes, separated by commas. Empty: all.")
    max_probability: float = setting(
        1.0, "Explain only labels that are at most this sure.", within=(0, 1)
    )
    max_distance_m: float = setting(
        0.0, "Explain only objects this near the frame's origin. 0: all.", within=(0, 1e4)
    )
    priority: str = setting(
        "distance",
        "Who goes first: the nearest, the least sure, or by the order of priority_classes. "
        "Unknown objects come after these, unless one has waited 20 frames.",
        choices=("distance", "low_confidence", "class"),
    )
    priority_classes: str = setting(
        "pedestrian,cyclist,car,large_vehicle", "The order for priority class."
    )


def ranked(frame: LabelledFrame, settings: SelectionSettings) -> list[int]:
    """List the objects that pass the filter, by priority."""
    distances = np.linalg.norm(frame.boxes.centres, axis=1)
    passing = frame.probabilities <= settings.max_probability
    if settings.max_distance_m:
        passing &= distances <= settings.max_distance_m
    if classes := split_names(settings.classes):
        passing &= np.array([name in classes for name in frame.class_names], bool)
    key = frame.probabilities if settings.priority == "low_confidence" else distances
    if settings.priority == "class":
        rank = {name: place for place, name in enumerate(split_names(settings.priority_classes))}
        key = np.array([rank.get(name, len(rank)) for name in frame.class_names])
    order = np.lexsort((distances, key))
    return [int(index) for index in order[passing[order]]]


class Queue:
    """Orders each frame's objects, remembering who was left out and who was clicked."""

    def __init__(self) -> None:
        self.focus: int | None = None
        self._centres: Array = np.empty((0, 3))
        self._waited: Array = np.empty(0, int)
        self._click: Array | None = None

    def click(self, point: Array) -> None:
        """Put the object at this point first from now on. A click on nothing releases it."""
        self._click = point

    def order(self, frame: LabelledFrame, settings: SelectionSettings) -> list[int]:
        """Give the clicked object, then by turns the highest priority and the longest left out.

        Unknown objects take turns at the time that the recognised ones leave.
        """
        earlier = match(self._centres, frame.boxes.centres)
        self._waited = np.append(self._waited, 0)[earlier] + 1
        self.focus = self._find_focus(frame)
        self._centres = frame.boxes.centres
        by_priority, waited = ranked(frame, settings), self._waited.tolist()
        unknown = [name == UNKNOWN for name in frame.class_names]
        by_priority.sort(key=lambda i: (unknown[i], -waited[i] * unknown[i]))
        starved = [i for i in by_priority if waited[i] > _PATIENCE_FRAMES[unknown[i]]]
        starved.sort(key=lambda index: -waited[index])
        # With time for only one object, the longest wait must get that turn now and then.
        overdue = [index for index in starved[:1] if waited[index] > 2 * len(by_priority)]
        turns = itertools.chain(*itertools.zip_longest(by_priority, starved))
        return [i for i in dict.fromkeys([self.focus, *overdue, *turns]) if i is not None]

    def served(self, indices: list[int]) -> None:
        """Note which objects of the last frame were explained."""
        self._waited[indices] = 0

    def _find_focus(self, frame: LabelledFrame) -> int | None:
        if not len(frame):
            return None
        if self._click is not None:
            gaps = np.linalg.norm(frame.segments.points[:, :3] - self._click, axis=1)
            self._click = None
            if not gaps.min() <= _CLICK_REACH_M:
                return None
            return int(np.searchsorted(frame.segments.starts, gaps.argmin(), "right")) - 1
        if self.focus is None:
            return None
        gaps = np.linalg.norm(frame.boxes.centres - self._centres[self.focus], axis=1)
        return int(gaps.argmin()) if gaps.min() <= _FOLLOW_REACH_M else None
