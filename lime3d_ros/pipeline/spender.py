"""Running refinement steps while their predicted costs fit before a deadline."""

from __future__ import annotations

import heapq
import time
from collections import deque
from collections.abc import Callable, Sequence

from .costs import StepCosts
from .refinement import Refinement, Step
from .subjects import AT_ONCE

Clock = Callable[[], float]
Begin = Callable[[Sequence[tuple[Refinement, Step]]], None]
"""Gives a batch of refinements their subjects, ready for these first steps."""
_SAFETY = 1.2  # a step starts only if this many times its prediction is left
_NEARLY_FREE = 1.15  # a richer coarse step is taken anyway at this many times the cheapest


class Spender:
    """Chooses and times steps. All it knows of time comes from `clock`."""

    def __init__(self, clock: Clock = time.monotonic) -> None:
        self.clock, self.costs = clock, StepCosts()

    def run(self, refinement: Refinement, step: Step) -> None:
        """Run a step, and learn its cost."""
        key, started = self.costs.key(refinement, step), self.clock()
        refinement.run(step)
        self.costs.record(key, self.clock() - started)

    def cover(self, refinements: Sequence[Refinement], deadline: float, begin: Begin) -> None:
        """Give each object in turn a coarse explanation, as rich as leaves time for the others."""
        if self._left_s(deadline) <= 0:
            return
        sizes = {refinement.points: refinement for refinement in refinements}
        options = {
            points: [(step, self.costs.predict_s(sample, step)) for step in sample.steps()]
            for points, sample in sizes.items()
        }
        # What the objects still to come need, by whether they are minor. None yields to a lesser.
        owed_s = [0.0, 0.0]
        for refinement in refinements:
            owed_s[refinement.importance < 1] += options[refinement.points][-1][1]
        waiting = deque(refinements)
        cheapest_s = min((steps[-1][1] for steps in options.values()), default=0)
        while waiting and (left_s := self._left_s(deadline)) >= cheapest_s:
            batch: list[tuple[Refinement, Step]] = []
            while waiting and len(batch) < AT_ONCE and left_s >= cheapest_s:
                refinement = waiting.popleft()
                minor, least_s = refinement.importance < 1, options[refinement.points][-1][1]
                owed_s[minor] -= least_s
                share_s = max(left_s - owed_s[0] - minor * owed_s[1], _NEARLY_FREE * least_s)
                for step, cost_s in options[refinement.points]:
                    if cost_s <= min(share_s, left_s):
                        batch.append((refinement, step))
                        left_s -= cost_s
                        break
            self._run_batch(batch, deadline, begin)

    def _run_batch(
        self, batch: list[tuple[Refinement, Step]], deadline: float, begin: Begin
    ) -> None:
        if batch:
            begin(batch)
        for refinement, step in batch:
            fits = self.costs.predict_s(refinement, step) <= self._left_s(deadline)
            if fits and refinement.subject:
                self.run(refinement, step)

    def refine(self, refinements: Sequence[Refinement], deadline: float) -> None:
        """Spend what is left where the error is largest, until all converge or nothing fits."""
        waiting = [(-r.error * r.importance, i) for i, r in enumerate(refinements) if r.best]
        heapq.heapify(waiting)
        while waiting and (left_s := self._left_s(deadline)) > 0:
            index = heapq.heappop(waiting)[1]
            refinement = refinements[index]
            share_s = left_s / (len(waiting) + 1)
            # The dearest step within the object's share, or else the cheapest if it fits.
            for step in (steps := refinement.steps()):
                allowed_s = left_s if step is steps[-1] else share_s
                if self.costs.predict_s(refinement, step) <= allowed_s:
                    self.run(refinement, step)
                    heapq.heappush(waiting, (-refinement.error * refinement.importance, index))
                    break

    def _left_s(self, deadline: float) -> float:
        return (deadline - self.clock()) / _SAFETY
