"""Timing steps on made-up objects, which also builds their masks and solvers."""

from __future__ import annotations

import numpy as np

from ..methods.settings import ExplainSettings
from ..model.model import Model
from .refinement import MOST_SAMPLES, Refinement, Step, first_samples
from .spender import Spender
from .subjects import subject_batch

_SIZES = (32, 128, 362)
_LONGEST_S = 1.0
_DEAREST_BUDGETS = 4  # a step that is predicted to take longer is not tried


def warm_up(spender: Spender, model: Model, settings: ExplainSettings, budget_ms: float) -> None:
    """Teach a spender the cost of each step that this budget might afford."""

    def made_up(size: int, step: Step) -> Refinement:
        points = np.random.RandomState(0).normal(size=(size, 3 + len(model.fields)))
        (subject,) = subject_batch(model, [points], "z_up", settings, [step.clusters])
        return Refinement(size, settings, subject)

    trials = _trials(model.preprocessing.points, settings)
    size, cheapest = trials[0]
    made_up(size, cheapest).run(cheapest)  # not timed, as it imports the method
    stop = spender.clock() + _LONGEST_S
    spender.run(made_up(size, cheapest), cheapest)
    for size, step in trials:
        cost_s = spender.costs.predict_s(Refinement(size, settings), step)
        if cost_s < _DEAREST_BUDGETS * budget_ms / 1000 and spender.clock() < stop:
            spender.run(made_up(size, step), step)


def _trials(most_points: int, settings: ExplainSettings) -> list[tuple[int, Step]]:
    """List objects' sizes with their steps: the coarse ones twice, then the finer ones."""
    sizes = sorted({min(size, most_points) for size in (*_SIZES, most_points)})
    coarse = [(size, step) for size in sizes for step in Refinement(size, settings).steps()[::-1]]
    finer = [
        (most_points, Step(clusters, 1 << power))
        for power in range(8, MOST_SAMPLES.bit_length())
        for clusters in (16, 32, 64, 128)
        if 1 << power >= first_samples(clusters) and clusters <= most_points
    ]
    return [*coarse, *coarse, *finer]
