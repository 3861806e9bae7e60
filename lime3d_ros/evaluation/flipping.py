"""Removing points in an explanation's order, and watching the score (section 3.2.2).

Every method loses the same number of points at each step, whatever its clusters are. Points of
equal weight go in a random order.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..methods.explanation import Explanation
from ..methods.scores import class_score
from ..methods.subject import Subject
from ..model.masks import Masks
from .correlation import correlation

STEPS = 20  # of 5 % of the points each
FLIPPED_STEPS = 10
_PERCENTS = (15, 30, 50)


@dataclass(frozen=True)
class Curves:
    """One object's curves, or their mean over many.

    `positive`, `negative` and `random` (11,) are the explained score with 0 to 50 % of the points
    removed: the most positive first, the most negative first, and at random. The three are scaled
    together to run from 0 to 1 (equation 6). `deletion` and `insertion` (21,) are the class's
    probability while 0 to 100 % of the points go, or come, the most positive first.
    """

    positive: Array
    negative: Array
    random: Array
    deletion: Array
    insertion: Array

    def plausibility(self, percent: int) -> float:
        """Give equation 8: 1 if the two removals part from the random one in opposite ways."""
        steps = slice(percent * STEPS // 100 + 1)
        return -correlation(
            (self.positive - self.random)[steps], (self.negative - self.random)[steps]
        )

    def figures(self) -> dict[str, float]:
        """Give the plausibilities, and the areas under deletion and insertion."""
        areas = {"deletion": self.deletion, "insertion": self.insertion}
        return {f"plausibility_{percent}": self.plausibility(percent) for percent in _PERCENTS} | {
            name: float((curve[1:] + curve[:-1]).mean() / 2) for name, curve in areas.items()
        }


def flipping_curves(subject: Subject, explanation: Explanation) -> Curves:
    """Measure one explanation of a subject."""
    settings, stream = explanation.settings, np.random.RandomState(explanation.seed)
    chance, ties = (stream.permutation(len(explanation.rows)) for _ in range(2))
    order = np.lexsort((ties, -explanation.point_attributions))
    without_first, only_first = _logits_along(subject, order)
    removals = (without_first, only_first[::-1], _logits_along(subject, chance)[0])
    scores = np.array(
        [subject.scores(logits[: FLIPPED_STEPS + 1], settings) for logits in removals]
    )
    scaled = (scores.astype(np.float64) - scores.min()) / max(float(np.ptp(scores)), 1e-30)
    deletion, insertion = (
        class_score(logits, subject.target(settings), "probability")
        for logits in (without_first, only_first)
    )
    return Curves(scaled[0], scaled[1], scaled[2], deletion, insertion)


def _logits_along(subject: Subject, order: Array) -> Array:
    """Give the logits (2, 21, K) without, and with only, the first 0 to 100 % of the points."""
    step_of_point = np.empty(len(order), np.intp)
    step_of_point[order] = (2 * np.arange(len(order)) + 1) * STEPS // (2 * len(order))
    first = np.unique(step_of_point) < np.arange(STEPS + 1)[:, None]
    keep = np.concatenate([~first, first])
    logits = subject.logits_of_nothing().repeat(len(keep), axis=0)
    filled = keep.any(axis=1)
    logits[filled] = subject.scorer(subject.grouped(step_of_point))(Masks(keep[filled]))
    return logits.reshape(2, STEPS + 1, -1)
