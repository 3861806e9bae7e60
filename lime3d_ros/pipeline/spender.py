"""Running refinement steps while their predicted costs fit before a deadline."""

from __future__ import annotations

import heapq
import time
from collections.abc import Callable, Sequence

from .costs import StepCosts
from .labelling import AT_ONCE
from .refinement import Refinement, Step

Clock = Callable[[], float]
_SAFETY = 1.2  # a step starts only if this many times its prediction is left
_NEARLY_FREE = 1.6  # a richer coarse step is taken anyway at this many times the cheapest


class Spender:
    """Chooses and times steps. All it knows of time comes from `clock`."""

    def __init__(self, clock: Clock = time.monotonic) -> None:
        self.clock, self.costs = clock, StepCosts()

    def run(self, refinement: Refinement, step: Step) -> None:
        """Run a step, and learn its cost."""
        key, started = self.costs.key(refinement, step), self.clock()
        refinement.run(step)
        self.costs.record(key, self.clock() - started)

    def cover(
        self,
        refinements: Sequence[Refinement],
        deadline: float,
        begin: Callable[[Sequence[Refinement]], None],
    ) -> None:
        """Give each object in turn a coarse explanation.

        `begin` gives a batch of refinements their subjects, just before these are needed.
        """
        sizes = {refinement.points: refinement for refinement in refinements}
        steps = {points: refinement.steps() for points, refinement in sizes.items()}
        least_s = {n: self.costs.predict_s(sizes[n], steps[n][-1]) for n in sizes}
        # What the objects still to come need, by whether they are minor. None yields to a lesser.
        owed_s = [0.0, 0.0]
        for refinement in refinements:
            owed_s[refinement.importance < 1] += least_s[refinement.points]
        begun = 0
        for index, refinement in enumerate(refinements):
            minor, own_s = refinement.importance < 1, least_s[refinement.points]
            owed_s[minor] -= own_s
            if own_s > self._left_s(deadline):
                continue
            if index >= begun:
                begun = index + AT_ONCE
                begin(refinements[index:begun])
            left_s = self._left_s(deadline)
            spare_s = left_s - owed_s[0] - minor * owed_s[1]
            share_s = min(left_s, max(spare_s, _NEARLY_FREE * own_s))
            step = self._within(refinement, steps[refinement.points], share_s, left_s)
            if step and refinement.subject:
                self.run(refinement, step)

    def refine(self, refinements: Sequence[Refinement], deadline: float) -> None:
        """Spend what is left where the error is largest, until all converge or nothing fits."""
        waiting = [(-r.error * r.importance, i) for i, r in enumerate(refinements) if r.best]
        heapq.heapify(waiting)
        while waiting and (left_s := self._left_s(deadline)) > 0:
            index = heapq.heappop(waiting)[1]
            refinement = refinements[index]
            share_s = left_s / (len(waiting) + 1)
            if step := self._within(refinement, refinement.steps(), share_s, left_s):
                self.run(refinement, step)
                heapq.heappush(waiting, (-refinement.error * refinement.importance, index))

    def _left_s(self, deadline: float) -> float:
        return (deadline - self.clock()) / _SAFETY

    def _within(
        self, refinement: Refinement, steps: list[Step], share_s: float, left_s: float
    ) -> Step | None:
        """Choose the dearest step within the object's share, or else the cheapest if it fits."""
        for step in steps:
            if self.costs.predict_s(refinement, step) <= (left_s if step is steps[-1] else share_s):
                return step
        return None
