"""What a method finds, and how far to trust it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..model.model import Classification
from .settings import ExplainSettings
from .superpoints import Partition

RELIABLE = "reliable"
NOISY = "noisy"
NO_SIGNAL = "no_signal"
# Why an object was not explained.
OVER_BUDGET = "over_budget"
FILTERED = "filtered"
TOO_FEW_POINTS = "too_few_points"
OTHER_MODEL = "other_model"

# Noise of this share of the weights' variance leaves a correlation of 0.95 with their limit.
RELIABLE_NOISE = 0.1
_LEAST_WEIGHT = 1e-5  # a smaller change of the score is float32 rounding
_Z_95 = 1.96


@dataclass(frozen=True)
class Attribution:
    """A method's result: `weights` and `standard_errors` (C,) for the clusters of `partition`.

    A standard error is 0 where nothing was sampled, and infinite where it is not known.
    `details` holds figures that are particular to a method.
    """

    partition: Partition = field(repr=False)
    weights: Array = field(repr=False)
    standard_errors: Array = field(repr=False)
    samples: int
    intercept: float = math.nan
    r2: float = math.nan
    details: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def noise(self) -> float:
        """Give the share of the weights' variance that is sampling error."""
        error = float(self.standard_errors @ self.standard_errors)
        if not error:
            return 0.0
        spread = self.weights - self.weights.sum() / len(self.weights)
        return error / max(float(spread @ spread), 1e-30)

    @cached_property
    def verdict(self) -> str:
        """Say `reliable`, `noisy` or `no_signal`."""
        if np.abs(self.weights).max() < _LEAST_WEIGHT:
            return NO_SIGNAL
        return RELIABLE if self.noise <= RELIABLE_NOISE else NOISY


@dataclass(frozen=True, kw_only=True)
class Explanation(Attribution):
    """Why a model gives one object the score that it does for `class_name`.

    `points` (N, 3+) are the `rows` (N,) of the caller's points that the model saw. `label` is
    the model's own answer, which differs from `class_name` for a `target` or an `unknown`.
    """

    class_name: str
    label: Classification
    points: Array = field(repr=False)
    rows: Array = field(repr=False)
    settings: ExplainSettings = field(repr=False)

    @property
    def clusters(self) -> int:
        """Count the weights."""
        return len(self.weights)

    @property
    def seed(self) -> int:
        """Give the seed of the masks."""
        return self.settings.seed

    @property
    def method(self) -> str:
        """Name the method."""
        return self.settings.method

    @property
    def cluster_of_point(self) -> Array:
        """Give one index into `weights` per row of `points`."""
        return self.partition.cluster_of_point

    @property
    def point_attributions(self) -> Array:
        """Give the weight (N,) of each point's cluster."""
        return self.weights[self.cluster_of_point]

    @property
    def significant(self) -> Array:
        """Say (C,) which weights have a 95 % interval that leaves out zero."""
        return np.abs(self.weights) > np.maximum(_Z_95 * self.standard_errors, _LEAST_WEIGHT)

    def clusters_of(self, points: Array) -> Array:
        """Give the cluster of every point of the explained object, seen by the model or not."""
        if len(points) == len(self.rows):
            return self.cluster_of_point
        cluster = self.partition.nearest(points[:, :3])
        cluster[self.rows] = self.cluster_of_point
        return cluster
