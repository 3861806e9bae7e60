"""Anchors (Ribeiro, Singh and Guestrin): a few clusters that hold the label, whatever else goes.

Each other cluster stays with the chance `anchor_keep`. An anchor's precision is the share of such
samples that keep the label, and its coverage the chance that a free sample contains it.
"""

from __future__ import annotations

import contextlib
import math

import numpy as np
from scipy.special import betaincinv

from ..arrays import Array
from ..model.masks import Masks, Scorer
from ..model.model import UNKNOWN
from .designs import Design
from .explanation import Attribution
from .scores import class_score
from .settings import ExplainSettings
from .subject import Subject

_MOST_ENUMERATED = 8  # clusters: every mask there is costs less than one check
_ROUND = 128  # samples behind each choice of the search
# A check is so large that an anchor of just the wanted precision would miss this often.
_CHECK_MISSES = 16
# The first few clusters are chosen by a trial of several candidates, on shared samples.
_TRIED_CHOICES, _CANDIDATES, _TRIAL = 4, 8, 32
_PIECE = 512
_EMPTY_MARGIN = -1.0  # an empty cloud holds no label


def anchors(
    subject: Subject, settings: ExplainSettings, clusters: int, samples: int
) -> Attribution:
    """Give the anchor's clusters a weight of 1 and the others 0.

    The search ends when an anchor passes its check on fresh samples. If `samples` run out first,
    the standard errors are infinite. No cluster is marked if the label holds without any, or if
    the class is not the whole object's.
    """
    partition, scorer = subject.clustered(settings, clusters)
    search = _Search(subject, settings, scorer, len(partition), samples)
    with contextlib.suppress(_OutOfSamplesError):
        search.run()
    size = int(search.anchor.sum())
    return Attribution(
        partition,
        search.anchor.astype(np.float64),
        np.full(len(partition), math.inf if math.isnan(search.precision) else 0.0),
        search.used,
        details={
            "precision": search.precision,
            "least_precision": search.least_precision,
            "confidence": settings.anchor_confidence,
            "coverage": settings.anchor_keep**size,
            "size": size,
        },
    )


class _OutOfSamplesError(Exception):
    """The next draw does not fit."""


class _Search:
    """Finds an anchor. Its precision stays NaN until it is known.

    The limit only cuts the search short, so a limit of the samples used gives the same result.
    """

    def __init__(
        self, subject: Subject, settings: ExplainSettings, scorer: Scorer, clusters: int, limit: int
    ) -> None:
        self.anchor, self.used = np.zeros(clusters, bool), 1
        self.precision = self.least_precision = math.nan
        self._subject, self._settings, self._scorer, self._limit = subject, settings, scorer, limit
        self._target = subject.target(settings)

    def run(self) -> None:
        if not self._margins(self._subject.encoded.logits[None])[0] >= 0:
            self.precision = self.least_precision = 0.0
        elif len(self.anchor) <= _MOST_ENUMERATED:
            self.precision = self.least_precision = self._enumerate()
        else:
            self._stream = np.random.RandomState([self._settings.seed, len(self.anchor)])
            self.precision, self.least_precision = self._sample()

    def _enumerate(self) -> float:
        """Take the smallest anchor there is; of several, the one that holds most safely."""
        design, chance = Design("exhaustive", len(self.anchor), 1, 0), self._settings.anchor_keep
        logits, self.used = self._subject.logits(self._scorer, design), design.samples
        margins = np.concatenate([[_EMPTY_MARGIN], self._margins(logits)])
        keep = np.vstack([self.anchor, design.keep])
        # Averaging over one free cluster after another turns a mask's figures into an anchor's.
        figures = np.array([margins >= 0, np.logaddexp(0, -margins)])
        for bit in range(design.clusters):
            pairs = figures.reshape(2, -1, 2, 1 << bit)
            pairs[:, :, 0] += chance * (pairs[:, :, 1] - pairs[:, :, 0])
        precisions, losses = figures
        precisions[-1] = 1  # the whole object, however its two scores were rounded
        best = np.lexsort((losses, keep.sum(1), precisions < self._settings.anchor_precision))[0]
        self.anchor = keep[best]
        return float(precisions[best])

    def _sample(self) -> tuple[float, float]:
        """Grow an anchor greedily, drop what it does not need, and check it."""
        wanted, risk = self._settings.anchor_precision, 1 - self._settings.anchor_confidence
        pruned = False
        while not self.anchor.all():
            keep, margins = self._draw(self.anchor, _ROUND)
            if self._promising(margins):
                if not pruned:
                    self._prune()
                    pruned = bool(self.anchor.any())
                # The checks' risks halve, so all of them together stay within the stated one.
                risk /= 2
                count = math.ceil(max(_CHECK_MISSES, -2 * math.log(risk)) / (1 - wanted))
                keep, margins = self._draw(self.anchor, count)
                held = int((margins >= 0).sum())
                least = float(betaincinv(held, count - held + 1, risk))  # Clopper and Pearson
                if least >= wanted:
                    return held / count, least
            self._grow(keep, margins)
        return 1.0, 1.0

    def _promising(self, margins: Array) -> bool:
        """Ask for room to spare, without which a check would fail."""
        return bool((margins < 0).mean() <= (1 - self._settings.anchor_precision) / 3)

    def _grow(self, keep: Array, margins: Array) -> None:
        """Add the cluster that most lifts the worse samples; several, once the anchor is large."""
        worse = np.minimum(margins, max(float(np.median(margins)), 0))
        lift = (worse - worse.mean()) @ keep / np.sqrt(np.maximum(keep.sum(axis=0), 1))
        lift[self.anchor] = -np.inf
        size = int(self.anchor.sum())
        ranked = np.argsort(-lift, kind="stable")[: len(lift) - size]
        if size < _TRIED_CHOICES:
            ranked = self._tried(ranked[:_CANDIDATES])
        self.anchor[ranked[: 1 + size // 8]] = True

    def _tried(self, candidates: Array) -> Array:
        """Order candidates (M,) by how safely the class holds once each joins the anchor."""
        joined = candidates[:, None, None] == np.arange(len(self.anchor))
        keep = (self._masks(self.anchor, _TRIAL) | joined).reshape(-1, len(self.anchor))
        losses = np.logaddexp(0, -self._score(keep)).reshape(len(candidates), -1).mean(axis=1)
        return candidates[np.argsort(losses, kind="stable")]

    def _prune(self) -> None:
        for cluster in np.flatnonzero(self.anchor):
            rest = self.anchor & (np.arange(len(self.anchor)) != cluster)
            if rest.any() and self._promising(self._draw(rest, _ROUND)[1]):
                self.anchor = rest

    def _draw(self, anchor: Array, count: int) -> tuple[Array, Array]:
        """Give fresh masks (S, C) that keep an anchor, and their margins (S,)."""
        keep = self._masks(anchor, count)
        return keep, self._score(keep)

    def _masks(self, anchor: Array, count: int) -> Array:
        chances = self._stream.random_sample((count, len(anchor)))
        return anchor | (chances < self._settings.anchor_keep)

    def _score(self, keep: Array) -> Array:
        # An unfinished search must mark some cluster, or it would read as having found no signal.
        if self.used + len(keep) > self._limit and self.anchor.any():
            raise _OutOfSamplesError
        self.used += len(keep)
        margins = np.full(len(keep), _EMPTY_MARGIN)
        filled = np.flatnonzero(keep.any(axis=1))
        for start in range(0, len(filled), _PIECE):
            rows = filled[start : start + _PIECE]
            margins[rows] = self._margins(self._scorer(Masks(keep[rows])))
        return margins

    def _margins(self, logits: Array) -> Array:
        """Give by how much (S,) the class holds; below 0 it does not.

        An `unknown` object is explained as its best other class, which need only stay that.
        """
        model, target = self._subject.model, self._target
        unknown = self._subject.label.class_name == UNKNOWN
        rivals = [name != UNKNOWN or not unknown for name in model.class_names]
        rivals[target] = False
        margins = logits[:, target] - logits[:, rivals].max(axis=1, initial=-1e9)
        if unknown or not (least := model.min_probability):
            return margins
        odds = class_score(logits, target, "log_odds") - math.log(least / (1 - least))
        return np.minimum(margins, odds)
