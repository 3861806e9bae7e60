"""Spending a time budget on the objects of a frame."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..methods.explanation import FILTERED, OVER_BUDGET, TOO_FEW_POINTS, Explanation
from ..methods.settings import ExplainSettings
from ..methods.subject import Subject
from ..model.model import UNKNOWN, Model
from ..settings import Settings, setting
from .costs import FinishingCost
from .labelling import LabelledFrame
from .priority import Queue, SelectionSettings
from .refinement import MOST_SAMPLES, Refinement, Step, first_samples
from .spender import Clock, Spender

_SHARE_OF_INTERVAL = 0.85
_LEAST_SHARE_OF_BUDGET = 0.3  # below this, skipping frames serves better than cutting each
_MOST_RESERVED = 0.8
_WARM_UP_SIZES = (32, 128, 362)
_HOPELESS_FRAMES = 50
_FOCUS_SHARE = 0.3  # of the budget, which a clicked object has before any other
_UNKNOWN_IMPORTANCE, _FOCUS_IMPORTANCE = 0.1, 1000.0


@dataclass(frozen=True)
class BudgetSettings(Settings):
    """The time that a frame may take."""

    budget_ms: float = setting(
        50.0, "Time per frame, from decoding to publishing.", within=(0.001, 600_000)
    )


@dataclass(frozen=True)
class Outcome:
    """An object's explanation and its verdict, or None and the reason."""

    verdict: str
    explanation: Explanation | None = None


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
        """Time the steps on made-up objects, which also builds the masks and solvers."""
        most = self.model.preprocessing.points
        sizes = sorted({min(size, most) for size in (*_WARM_UP_SIZES, most)})
        coarse = [
            (size, step) for size in sizes for step in Refinement(size, self.settings).steps()[::-1]
        ]
        finer = [
            (most, Step(clusters, 1 << power))
            for power in range(8, MOST_SAMPLES.bit_length())
            for clusters in (16, 32, 64, 128)
            if 1 << power >= first_samples(clusters) and clusters <= most
        ]
        self._made_up(*coarse[0]).run(coarse[0][1])  # not timed, as it imports the method
        stop = self._clock() + 1.0
        self._spender.run(self._made_up(*coarse[0]), coarse[0][1])
        for size, step in (*coarse, *coarse, *finer):
            cost_s = self._spender.costs.predict_s(Refinement(size, self.settings), step)
            if cost_s < 4 * budget_ms / 1000 and self._clock() < stop:
                self._spender.run(self._made_up(size, step), step)

    def _made_up(self, size: int, step: Step) -> Refinement:
        points = np.random.RandomState(0).normal(size=(size, 3 + len(self.model.fields)))
        refinement = Refinement(size, self.settings)
        self._begin([(refinement, step)], [points], "z_up")
        return refinement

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
        budget_s = budget_ms / 1000
        if budget_s * rate_hz > _SHARE_OF_INTERVAL:
            budget_s = max(_SHARE_OF_INTERVAL / rate_hz, _LEAST_SHARE_OF_BUDGET * budget_s)
        reserve_s = min(self._finishing.predict_s(*size), _MOST_RESERVED * budget_s)
        deadline = started + budget_s - reserve_s

        order = self.queue.order(frame, selection)
        refinements = [self._refinement(frame, index) for index in order]
        objects = list(frame.segments)
        points_of = {r: objects[index] for r, index in zip(refinements, order, strict=True)}

        def begin(batch: Sequence[tuple[Refinement, Step]]) -> None:
            self._begin(batch, [points_of[refinement] for refinement, _ in batch], frame.up)

        clicked = refinements[: self.queue.focus is not None]
        self._spender.cover(clicked, deadline, begin)
        self._spender.refine(clicked, min(started + _FOCUS_SHARE * budget_s, deadline))
        for _ in range(2):  # the second serves those that a wrong prediction left out
            self._spender.cover([r for r in refinements if not r.best], deadline, begin)
        if not any(refinement.best for refinement in refinements):
            # Under heavy load the first object may use the reserve: a little late beats nothing.
            self._spender.cover(refinements[:1], deadline + reserve_s, begin)
        self._spender.refine(refinements, deadline)

        outcomes = [Outcome(FILTERED)] * len(frame)
        late = Outcome(OVER_BUDGET)
        for index, refinement in zip(order, refinements, strict=True):
            if best := refinement.best:
                outcomes[index] = Outcome(best.verdict, best)
            else:
                outcomes[index] = late if frame.probabilities[index] else Outcome(TOO_FEW_POINTS)
        self.queue.served([index for index in order if outcomes[index] is not late])
        barren = any(o is late for o in outcomes) and not any(r.best for r in refinements)
        if barren:
            self._spender.costs.relax()
        self._budget_ms, self._barren_frames = budget_ms, (self._barren_frames + 1) * barren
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

    def _begin(
        self, batch: Sequence[tuple[Refinement, Step]], objects: list[Array], up: str
    ) -> None:
        """Prepare and coarsely cluster a batch. An object with no shape gets no subject."""
        prepared = self.model.preprocessing.prepare_all(objects, up)
        subjects, counts = [], []
        for (refinement, step), points in zip(batch, prepared, strict=True):
            if points:
                refinement.subject = Subject(self.model, points, up)
                subjects.append(refinement.subject)
                counts.append(step.clusters)
        if subjects and self.settings.clustered:
            Subject.cluster_all(subjects, self.settings, counts)
