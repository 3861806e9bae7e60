"""KernelSHAP (Lundberg and Lee): the clusters' Shapley values, by a constrained regression."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..model.masks import Masks
from .cache import ArrayCache
from .designs import Design, block_size
from .explanation import Attribution
from .settings import ExplainSettings
from .subject import Subject

# Masks are scored in the pieces by which an explanation grows: BLAS rounds by a piece's size, and
# an explanation must not depend on the steps that led to it.
_PIECE_BLOCKS, _LEAST_PIECE = 4, 256


def kernel_shap(
    subject: Subject, settings: ExplainSettings, clusters: int, samples: int
) -> Attribution:
    """Share out the score's rise from the empty coalition, the intercept, to the whole object.

    With its points removed, the empty coalition scores as if all logits were 0. That choice
    shifts every weight by the same amount. Under another flip it is the wholly flipped object.
    """
    partition, scorer = subject.clustered(settings, clusters)
    count = len(partition)
    design = Design.covering("coalitions", count, samples, settings.seed)
    if design.kind != "exhaustive":
        design = Coalitions(**vars(design))
    if settings.flip == "remove":
        nothing = subject.logits_of_nothing()
    else:
        nothing = scorer(Masks(np.zeros((1, count), bool)))
    logits = np.concatenate([nothing, subject.encoded.logits[None], subject.logits(scorer, design)])
    scores = subject.scores(logits, settings).astype(np.float64)
    weights, errors = _regression(design).fit(scores[2:] - scores[0], scores[1] - scores[0])
    return Attribution(partition, weights, errors, design.samples, float(scores[0]))


@dataclass(frozen=True)
class Coalitions(Design):
    """Every single cluster, then coalitions drawn by the Shapley kernel; each with its complement.

    Single clusters carry the most weight and the most extreme scores, so they are not left to
    chance.
    """

    def pieces(self, first_block: int = 0) -> list[Masks]:
        """Give the blocks from `first_block` on, several to a piece."""
        step = max(_PIECE_BLOCKS, _LEAST_PIECE // block_size(self.clusters))
        return [
            _piece(self.clusters, self.seed, range(start, min(start + step, self.blocks)))
            for start in range(first_block, self.blocks, step)
        ]


def _mass(clusters: int, sizes: Array) -> Array:
    """Give the Shapley kernel's sum over all coalitions of each size."""
    return (clusters - 1) / (sizes * (clusters - sizes))


def _draw(clusters: int, seed: int, blocks: range) -> Masks:
    return Masks(np.concatenate([_block(clusters, seed, number) for number in blocks]))


_piece = ArrayCache(_draw, megabytes=10)


def _block(clusters: int, seed: int, number: int) -> Array:
    stream, pairs = np.random.RandomState([seed, clusters, number]), block_size(clusters) // 2
    sizes = np.arange(2, clusters - 1)
    mass = _mass(clusters, sizes)
    drawn = stream.choice(sizes, (pairs, 1), p=mass / mass.sum())
    keep = stream.random_sample((pairs, clusters)).argsort(axis=1) < drawn
    if number == 0:
        keep[:clusters] = np.eye(clusters, dtype=bool)
    return np.stack([keep, ~keep], axis=1).reshape(-1, clusters)


class _Regression:
    """One design's fit. It depends on no object, so all objects share it."""

    def __init__(self, design: Design) -> None:
        self._design = design
        keep, count = design.keep, design.clusters
        sizes = keep.sum(axis=1)
        if design.kind == "exhaustive":
            # The last mask is the whole object, which the constraint fits.
            kernel = np.append(_mass(count, sizes[:-1]) / np.bincount(sizes)[sizes[:-1]], 0)
        else:
            drawn = max(len(keep) - 2 * count, 1)
            kernel = np.full(len(keep), _mass(count, np.arange(2, count - 1)).sum() / drawn)
            kernel[: 2 * count] = 1 / count
        # Efficiency: each weight is an equal share of the total, plus a part that sums to 0.
        # Masks less their mean see only that part.
        self._kept_share = sizes / count
        # A trend of the score with a coalition's size favours no cluster, yet it adds noise where
        # coalitions are drawn. So it is fitted alongside, which halves the squared error.
        self._trends = np.zeros((len(keep), 2))
        if design.kind != "exhaustive":
            share = self._kept_share[2 * count :]
            self._trends[2 * count :] = np.column_stack([share - 0.5, np.log(share / (1 - share))])
        self._fit_trends = np.linalg.pinv(self._trends, 1e-9)
        self._inputs = self._detrended(keep - self._kept_share[:, None])
        weighted = self._inputs * kernel[:, None]
        self._solve = weighted @ np.linalg.inv(weighted.T @ self._inputs + 1 / count)
        leverage = (self._solve * self._inputs).sum(axis=1)
        leverage += (self._fit_trends.T * self._trends).sum(axis=1)
        firsts = slice(2 * count, None, 2)
        left = np.maximum(1 - 2 * leverage[firsts, None], 1e-6)
        self._influence = self._solve[firsts] / np.sqrt(left)

    def _detrended(self, values: Array) -> Array:
        return values - self._trends @ (self._fit_trends @ values)

    def fit(self, gains: Array, total: float) -> tuple[Array, Array]:
        """Give weights and standard errors (C,) for the masks' gains (S,) over no cluster."""
        count = self._design.clusters
        uneven = gains - self._kept_share * total
        part = uneven @ self._solve
        if self._design.kind == "exhaustive" or self._design.blocks == 1:
            errors = np.full(count, 0.0 if self._design.kind == "exhaustive" else math.inf)
        else:
            # Sandwich errors over the drawn pairs: a coalition and its complement are one draw.
            residuals = (self._detrended(uneven) - self._inputs @ part)[2 * count :]
            influence = self._influence * (residuals[::2] - residuals[1::2])[:, None]
            errors = np.sqrt(np.einsum("dc,dc->c", influence, influence))
        return total / count + part, errors


_regression = ArrayCache(_Regression, megabytes=48)
