"""Spending a time budget on the objects of a frame."""

from __future__ import annotations

import heapq
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..arrays import Array
from ..methods.explanation import FILTERED, OVER_BUDGET, TOO_FEW_POINTS, Explanation
from ..methods.settings import ExplainSettings
from ..methods.subject import Subject
from ..model.model import UNKNOWN, Model
from ..model.preprocessing import TooFewPointsError
from ..settings import Settings, setting
from .costs import FinishingCost, StepCosts
from .labelling import LabelledFrame
from .priority import Queue, SelectionSettings
from .refinement import MOST_SAMPLES, Refinement, Step, first_samples

Clock = Callable[[], float]
_SAFETY = 1.3  # a step starts only if this many times its prediction is left
_NEARLY_FREE = 1.6  # a richer coarse step is taken anyway at this many times the cheapest
_SHARE_OF_INTERVAL = 0.85
_LEAST_SHARE_OF_BUDGET = 0.3  # below this, skipping frames serves better than cutting each
_MOST_RESERVED = 0.8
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


class Spender:
    """Runs refinement steps while their predicted costs fit before a deadline."""

    def __init__(self, clock: Clock = time.monotonic) -> None:
        self.clock, self.costs = clock, StepCosts()

    def run(self, refinement: Refinement, step: Step) -> None:
        """Run a step, and learn its cost."""
        key, started = self.costs.key(refinement, step), self.clock()
        refinement.run(step)
        self.costs.record(key, self.clock() - started)

    def cover(self, refinements: Sequence[Refinement], deadline: float) -> list[int]:
        """Give each object in turn a coarse explanation. List those that have no shape."""
        predict = self.costs.predict_s
        sizes = {refinement.points: refinement for refinement in refinements}
        steps = {points: refinement.steps() for points, refinement in sizes.items()}
        cheapest_s = {points: predict(sizes[points], steps[points][-1]) for points in sizes}
        owed_s = sum(cheapest_s[refinement.points] for refinement in refinements)
        shapeless = []
        for index, refinement in enumerate(refinements):
            least_s = cheapest_s[refinement.points]
            owed_s -= least_s
            if (left_s := (deadline - self.clock()) / _SAFETY) <= 0:
                break
            allowed_s = min(left_s, max(left_s - owed_s, _NEARLY_FREE * least_s))
            step = self._within(refinement, steps[refinement.points], allowed_s, left_s)
            try:
                if step:
                    self.run(refinement, step)
            except TooFewPointsError:
                shapeless.append(index)
        return shapeless

    def refine(self, refinements: Sequence[Refinement], deadline: float) -> None:
        """Spend what is left where the error is largest, until all converge or nothing fits."""
        waiting = [(-r.error * r.importance, i) for i, r in enumerate(refinements) if r.best]
        heapq.heapify(waiting)
        while waiting and (left_s := (deadline - self.clock()) / _SAFETY) > 0:
            index = heapq.heappop(waiting)[1]
            refinement = refinements[index]
            share_s = left_s / (len(waiting) + 1)
            if step := self._within(refinement, refinement.steps(), share_s, left_s):
                self.run(refinement, step)
                heapq.heappush(waiting, (-refinement.error * refinement.importance, index))

    def _within(
        self, refinement: Refinement, steps: list[Step], share_s: float, left_s: float
    ) -> Step | None:
        """Choose the dearest step within the object's share, or else the cheapest if it fits."""
        for step in steps:
            if self.costs.predict_s(refinement, step) <= (left_s if step is steps[-1] else share_s):
                return step
        return None


class Planner:
    """Explains frame after frame, each within its budget."""

    def __init__(
        self, model: Model, settings: ExplainSettings, clock: Clock = time.monotonic
    ) -> None:
        self.model, self.settings, self.queue = model, settings, Queue()
        self._clock, self._spender, self._finishing = clock, Spender(clock), FinishingCost()
        self._planned = (0, 0, 0.0)

    def warm_up(self, budget_ms: float) -> None:
        """Time the steps on made-up objects, which also builds the masks and solvers."""
        most, stop = self.model.preprocessing.points, self._clock() + 1.0
        for size in (min(64, most), most):
            points = np.random.RandomState(0).normal(size=(size, 3 + len(self.model.fields)))
            fresh = partial(Refinement, partial(Subject, self.model, points), size, self.settings)
            coarse = fresh().steps()
            self._spender.run(fresh(), coarse[-1])
            finer = [
                Step(clusters, samples)
                for samples in 2 ** np.arange(8, MOST_SAMPLES.bit_length()).astype(object)
                for clusters in (16, 32, 64, 128)
                if samples >= first_samples(clusters) and size == most >= clusters
            ]
            for step in [*coarse[::-1], *coarse[::-1], *finer]:
                affordable = self._spender.costs.predict_s(fresh(), step) < 4 * budget_ms / 1000
                if affordable and self._clock() < stop:
                    self._spender.run(fresh(), step)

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
        objects = list(frame.segments)
        refinements = [self._refinement(frame, index, objects[index]) for index in order]
        shapeless = self._spender.cover(refinements, deadline)
        self._spender.refine(refinements, deadline)

        outcomes = [Outcome(FILTERED)] * len(frame)
        late = Outcome(OVER_BUDGET)
        for index, refinement in zip(order, refinements, strict=True):
            best = refinement.best
            outcomes[index] = Outcome(best.verdict, best) if best else late
        for place in shapeless:
            outcomes[order[place]] = Outcome(TOO_FEW_POINTS)
        self.queue.served([index for index in order if outcomes[index] is not late])
        if not any(refinement.best for refinement in refinements):
            self._spender.costs.relax()
        self._planned = *size, min(self._clock(), max(deadline, started))
        return outcomes

    def published(self) -> None:
        """Note that the last frame's results are out, to learn what finishing a frame costs."""
        objects, points, planned = self._planned
        self._finishing.record(objects, points, self._clock() - planned)

    def _refinement(self, frame: LabelledFrame, index: int, points: Array) -> Refinement:
        importance = _UNKNOWN_IMPORTANCE if frame.class_names[index] == UNKNOWN else 1.0
        return Refinement(
            partial(Subject, self.model, points, frame.up),
            min(len(points), self.model.preprocessing.points),
            self.settings,
            _FOCUS_IMPORTANCE if index == self.queue.focus else importance,
        )
