"""Spending a time budget on the objects of a frame."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..methods.explanation import FILTERED, OVER_BUDGET, TOO_FEW_POINTS
from ..methods.settings import ExplainSettings
from ..model.model import UNKNOWN, Model
from ..settings import Settings, setting
from .costs import FinishingCost
from .labelling import LabelledFrame
from .outcome import Outcome
from .priority import Queue, SelectionSettings
from .refinement import Refinement, Step
from .spender import Begin, Clock, Spender
from .subjects import subject_batch
from .warming import warm_up

_SHARE_OF_INTERVAL = 0.85
_LEAST_SHARE_OF_BUDGET = 0.3  # below this, skipping frames serves better than cutting each
_MOST_RESERVED = 0.8
_HOPELESS_FRAMES = 50
_FOCUS_SHARE = 0.3  # of the budget, which a clicked object has before any other
_UNKNOWN_IMPORTANCE, _FOCUS_IMPORTANCE = 0.1, 1000.0


@dataclass(frozen=True)
class BudgetSettings(Settings):
    """The time that a frame may take."""

    budget_ms: float = setting(
        50.0, "Time per frame, from decoding to publishing.", within=(0.001, 600_000)
    )


class Planner:
    """Explains frame after frame, each within its budget."""

    def __init__(
        self, model: Model, settings: ExplainSettings, clock: Clock = time.monotonic
    ) -> None:
        self.model, self.settings, self.queue = model, settings, Queue()
        self._clock, self._spender, self._finishing = clock, Spender(clock), FinishingCost()
        self._planned = (0, 0, 0.0)
        self._budget_ms, self._barren_frames = 0.0, 0

    def warm_up(self, budget_ms: float) -> None:
        """Learn what steps cost, before the first frame."""
        warm_up(self._spender, self.model, self.settings, budget_ms)

    def explain(
        self,
        frame: LabelledFrame,
        selection: SelectionSettings,
        budget_ms: float,
        started: float,
        rate_hz: float = 0.0,
    ) -> list[Outcome]:
        """Explain a frame whose budget began at `started`, leaving time to publish the results.

        Frames that arrive at `rate_hz` get less than the budget if that could not keep up.
        """
        size = len(frame), len(frame.segments.points)
        budget_s = _keeping_up_s(budget_ms / 1000, rate_hz)
        reserve_s = min(self._finishing.predict_s(*size), _MOST_RESERVED * budget_s)
        deadline = started + budget_s - reserve_s
        queued = {i: self._refinement(frame, i) for i in self.queue.order(frame, selection)}
        refinements, begin = list(queued.values()), self._beginning(frame, queued)

        clicked = refinements[: self.queue.focus is not None]
        self._spender.cover(clicked, deadline, begin)
        self._spender.refine(clicked, min(started + _FOCUS_SHARE * budget_s, deadline))
        for _ in range(2):  # the second serves those that a wrong prediction left out
            self._spender.cover([r for r in refinements if not r.best], deadline, begin)
        if not any(refinement.best for refinement in refinements):
            # Under heavy load the first object may use the reserve: a little late beats nothing.
            self._spender.cover(refinements[:1], deadline + reserve_s, begin)
        self._spender.refine(refinements, deadline)

        outcomes = _outcomes(frame, queued)
        self.queue.served([index for index in queued if outcomes[index].verdict != OVER_BUDGET])
        self._note_barren(outcomes)
        self._budget_ms = budget_ms
        self._planned = *size, min(self._clock(), max(deadline, started))
        return outcomes

    def published(self) -> None:
        """Note that the last frame's results are out, to learn what finishing a frame costs."""
        objects, points, planned = self._planned
        self._finishing.record(objects, points, self._clock() - planned)
        if self._barren_frames >= _HOPELESS_FRAMES:  # perhaps the costs were taken in a stall
            self._spender, self._barren_frames = Spender(self._clock), 0
            self.warm_up(self._budget_ms)

    def _refinement(self, frame: LabelledFrame, index: int) -> Refinement:
        importance = _UNKNOWN_IMPORTANCE if frame.class_names[index] == UNKNOWN else 1.0
        return Refinement(
            min(frame.segments.counts.item(index), self.model.preprocessing.points),
            self.settings,
            importance=_FOCUS_IMPORTANCE if index == self.queue.focus else importance,
        )

    def _beginning(self, frame: LabelledFrame, queued: Mapping[int, Refinement]) -> Begin:
        objects = list(frame.segments)
        points_of = {refinement: objects[index] for index, refinement in queued.items()}

        def begin(batch: Sequence[tuple[Refinement, Step]]) -> None:
            points, counts = [points_of[r] for r, _ in batch], [step.clusters for _, step in batch]
            subjects = subject_batch(self.model, points, frame.up, self.settings, counts)
            for (refinement, _), subject in zip(batch, subjects, strict=True):
                refinement.subject = subject

        return begin

    def _note_barren(self, outcomes: Sequence[Outcome]) -> None:
        """Count the frames in a row in which no object fitted."""
        late = any(outcome.verdict == OVER_BUDGET for outcome in outcomes)
        if late and not any(outcome.explanation for outcome in outcomes):
            self._barren_frames += 1
            self._spender.costs.relax()
        else:
            self._barren_frames = 0


def _keeping_up_s(budget_s: float, rate_hz: float) -> float:
    if budget_s * rate_hz <= _SHARE_OF_INTERVAL:
        return budget_s
    return max(_SHARE_OF_INTERVAL / rate_hz, _LEAST_SHARE_OF_BUDGET * budget_s)


def _outcomes(frame: LabelledFrame, queued: Mapping[int, Refinement]) -> list[Outcome]:
    outcomes = [Outcome(FILTERED)] * len(frame)
    for index, refinement in queued.items():
        if refinement.best:
            outcomes[index] = Outcome.of(refinement.best)
        else:
            outcomes[index] = Outcome(OVER_BUDGET if frame.probabilities[index] else TOO_FEW_POINTS)
    return outcomes
