"""What steps cost on this machine, for this model, under the present load."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from ..arrays import Array
from .refinement import Refinement, Step

Key = tuple[int, int, int, int]
"""A step's stage, and the logarithms of its points, clusters and samples."""
# A step adds samples, or also clusters anew, or also runs the network on the points.
_MORE_SAMPLES, _NEW_CLUSTERS, _FIRST = range(3)
_POINT_STEPS_PER_DOUBLING = 3
_MOST_RAISED, _SLACK = 1.15, 1.5
_SHAPE = (3, 14 * _POINT_STEPS_PER_DOUBLING + 1, 11, 19)
_MEMORY_S = 0.03  # of work, over which the load is averaged


class StepCosts:
    """Predicts a step's seconds as its best time so far, times the present slowdown.

    A step never run is estimated from any other's best time, scaled by how much larger it is.
    Load moves only the slowdown, so predictions recover as soon as the load passes.
    """

    def __init__(self) -> None:
        self._best_s = np.full(_SHAPE, np.inf, np.float32)
        self._measured = np.zeros(_SHAPE, bool)
        self._spent_s = self._expected_s = 1e-3

    @property
    def slowdown(self) -> float:
        """Give how much longer steps take now than at their best."""
        return self._spent_s / self._expected_s

    def key(self, refinement: Refinement, step: Step) -> Key:
        """Place the next step of a refinement in the table."""
        last = refinement.last_step
        stage = _FIRST if not last else _MORE_SAMPLES if last[0] == step[0] else _NEW_CLUSTERS
        points = math.ceil(math.log2(refinement.points) * _POINT_STEPS_PER_DOUBLING)
        return stage, points, (step.clusters - 1).bit_length(), (step.samples - 1).bit_length()

    def predict_s(self, refinement: Refinement, step: Step) -> float:
        """Predict a step; infinite until something like it was measured."""
        return self._best_s.item(self.key(refinement, step)) * self.slowdown

    def record(self, key: Key, seconds: float) -> None:
        """Learn from a step that was run."""
        best_s, known = self._best_s.item(key), self._measured[key]
        if known:
            self._follow_load(seconds, min(best_s, seconds))
        else:
            # A first run may build masks or meet a load, so it raises the estimate only a little.
            self._measured[key] = True
            self._best_s[key] = min(seconds / self.slowdown, _MOST_RAISED * best_s)
        if seconds < 0.9 * best_s or not known:
            self._best_s[key] = min(seconds, self._best_s[key])
            self._bound_others(key, seconds)

    def _follow_load(self, seconds: float, best_s: float) -> None:
        kept = math.exp(-seconds / _MEMORY_S)
        self._spent_s = self._spent_s * kept + seconds
        self._expected_s = self._expected_s * kept + best_s

    def _bound_others(self, key: Key, seconds: float) -> None:
        """Cap each step of this or a lesser stage at `seconds`, times how much larger it is."""
        stage, points, clusters, samples = key
        larger = np.maximum.outer(_growth(2, clusters), _growth(3, samples))
        bound = (seconds * _growth(1, points) ** (1 / _POINT_STEPS_PER_DOUBLING))[:, None, None]
        # Even a measured step is bounded, or one stall would bar it for good.
        slack = np.where(self._measured[: stage + 1], np.float32(_SLACK), np.float32(1))
        # A first step comes clustered, in a batch; a later one pays for its own clusters.
        slack[_NEW_CLUSTERS:stage] *= _SLACK
        stages = self._best_s[: stage + 1]
        np.minimum(stages, bound * larger * slack, out=stages)

    def relax(self) -> None:
        """Let the slowdown fade. With no step run, nothing else would show that load has passed."""
        self._spent_s = (self._spent_s + self._expected_s) / 2


def _growth(axis: int, index: int) -> Array:
    return np.exp2(np.maximum(np.arange(_SHAPE[axis]) - index, 0)).astype(np.float32)


class FinishingCost:
    """Predicts the seconds from the last step until a frame's results are published."""

    def __init__(self) -> None:
        self._rates: deque[float] = deque([5e-8], maxlen=20)

    def predict_s(self, objects: int, points: int) -> float:
        """Predict what three quarters of the recent frames stayed within, which ignores hiccups."""
        return sorted(self._rates)[(len(self._rates) * 3 - 1) // 4] * _size(objects, points)

    def record(self, objects: int, points: int, seconds: float) -> None:
        """Learn from a frame."""
        self._rates.append(seconds / _size(objects, points))


def _size(objects: int, points: int) -> int:
    """Weigh a frame in points: an object's messages cost about as much as 1000 of them."""
    return 20_000 + 1000 * objects + points
