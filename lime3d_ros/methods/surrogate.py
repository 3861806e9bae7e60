"""LIME's weighted ridge fit, with standard errors and a held-out R²."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..arrays import Array
from .cache import ArrayCache
from .designs import Design

_FOLDS = 4
_ROOT_HALF = math.sqrt(0.5)


@dataclass(frozen=True)
class Fit:
    """A linear model of the score: `intercept + mask @ weights`."""

    weights: Array
    standard_errors: Array
    intercept: float
    r2: float


def kernel_weights(keep: Array, width: float) -> Array:
    """Weigh masks (S, C) by the paper's kernel on their cosine distance to the whole object."""
    distance = 1 - np.sqrt(keep.mean(axis=1))
    return np.exp(-(distance**2) / (2 * width**2))


class Surrogate:
    """The ridge regression of one design, solved for any scores by a matrix product."""

    def __init__(self, design: Design, kernel_width: float, ridge: float) -> None:
        self._design = design
        keep = np.ascontiguousarray(design.keep)
        kernel = kernel_weights(keep, kernel_width)
        # Centred columns keep float32 accurate; the last one is the unpenalised intercept.
        inputs = np.column_stack([keep - 0.5, np.ones(len(keep))])
        weighted = inputs * kernel[:, None]
        gram = weighted.T @ inputs + np.diag([ridge] * design.clusters + [0])
        self._inputs = inputs.astype(np.float32)
        self._kernel = kernel.astype(np.float32)
        self._share = self._kernel / self._kernel.sum()
        self._solve = (weighted @ np.linalg.inv(gram)).astype(np.float32)
        if design.blocks > 1:
            folds = min(_FOLDS, design.blocks)
            edges = np.arange(folds + 1) * design.blocks // folds * (len(keep) // design.blocks)
            self._folds = [slice(*ends) for ends in pairwise(edges.tolist())]
            without = [gram - weighted[fold].T @ inputs[fold] for fold in self._folds]
            self._inverse_without = np.linalg.inv(without).astype(np.float32)
            self._variance_terms = _products(self._by_draw(self._solve[:, :-1]))

    def fit(self, scores: Array) -> Fit:
        """Fit the scores (S,) of the design's masks."""
        mean = float(self._share @ scores)
        centred = (scores - mean).astype(np.float32)
        solution = centred @ self._solve
        residuals = centred - self._inputs @ solution
        weights = solution[:-1].astype(np.float64)
        intercept = mean + float(solution[-1]) - float(weights.sum()) / 2
        if self._design.kind == "exhaustive":
            errors = np.zeros(len(weights))
        elif self._design.blocks == 1:
            return Fit(weights, np.full(len(weights), np.inf), intercept, math.nan)
        else:
            errors = self._standard_errors(residuals)
            residuals = self._held_out(residuals)
        variance = float(self._share @ (centred * centred))
        r2 = 1 - float(self._share @ (residuals * residuals)) / variance if variance else math.nan
        return Fit(weights, errors, intercept, r2)

    def _standard_errors(self, residuals: Array) -> Array:
        """Give sandwich errors. A mask and its complement are one draw, not two."""
        by_draw = self._by_draw(residuals)
        draws = by_draw.shape[1]
        variances = _products(by_draw) @ self._variance_terms
        return np.sqrt(np.abs(variances) * (draws / (draws - self._design.clusters)), dtype=float)

    def _by_draw(self, by_sample: Array) -> Array:
        """Give (1, draws, ...) or, for pairs, their difference and sum, which do not cancel."""
        if self._design.kind != "balanced":
            return by_sample[None]
        shape = by_sample.shape[1:]
        first, second = by_sample.reshape(self._design.blocks, 2, -1, *shape).swapaxes(0, 1)
        return (np.array([first - second, first + second]) * _ROOT_HALF).reshape(2, -1, *shape)

    def _held_out(self, residuals: Array) -> Array:
        """Give each sample's residual under the fit that leaves out its fold of whole blocks."""
        pull, held_out = self._kernel * residuals, residuals.copy()
        for fold, inverse in zip(self._folds, self._inverse_without, strict=True):
            inputs = self._inputs[fold]
            held_out[fold] += inputs.dot(inverse.dot(pull[fold].dot(inputs)))
        return held_out


def _products(parts: Array) -> Array:
    """Expand a square: the dot product of two results sums (a . b)² over the draws."""
    if len(parts) == 1:
        return parts[0] * parts[0]
    return np.concatenate([*(parts * parts), parts[0] * parts[1] / _ROOT_HALF])


surrogate_for = ArrayCache(Surrogate, megabytes=36)
"""Gives the solver of a design. It depends on no object, so all objects share it."""
