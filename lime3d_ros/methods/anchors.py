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
from .explanation import Attribution
from .scores import class_score
from .settings import ExplainSettings
from .subject import Subject

_ROUND = 128  # samples behind each choice of the search
_CHECK_MISSES = (
    16  # a check is as large as an anchor of just the precision needs to miss this often
)
_PIECE = 512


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
        np.full(len(partition), 0.0 if search.finished else math.inf),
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
    """Grows an anchor greedily, drops what it does not need, and checks it.

    The limit only cuts the search short, so a limit of the samples used gives the same result.
    """

    def __init__(
        self, subject: Subject, settings: ExplainSettings, scorer: Scorer, clusters: int, limit: int
    ) -> None:
        self.anchor = np.zeros(clusters, bool)
        self.used, self.finished = 1, False
        self.precision = self.least_precision = math.nan
        self._subject, self._settings, self._scorer, self._limit = subject, settings, scorer, limit
        self._target = subject.target(settings)
        self._stream = np.random.RandomState([settings.seed, clusters])

    def run(self) -> None:
        if not self._margins(self._subject.encoded.logits[None])[0] >= 0:
            self._finish(0.0, 0.0)
            return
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
                    self._finish(held / count, least)
                    return
            self._grow(keep, margins)
        self._finish(1.0, 1.0)

    def _finish(self, precision: float, least_precision: float) -> None:
        self.precision, self.least_precision, self.finished = precision, least_precision, True

    def _promising(self, margins: Array) -> bool:
        """Ask for room to spare, without which a check would fail."""
        return bool((margins < 0).mean() <= (1 - self._settings.anchor_precision) / 3)

    def _grow(self, keep: Array, margins: Array) -> None:
        """Add the cluster that most lifts the worse samples; several, once the anchor is large."""
        worse = np.minimum(margins, max(float(np.median(margins)), 0))
        lift = (worse - worse.mean()) @ keep / np.sqrt(np.maximum(keep.sum(axis=0), 1))
        lift[self.anchor] = -np.inf
        self.anchor[np.argsort(-lift, kind="stable")[: 1 + self.anchor.sum() // 8]] = True

    def _prune(self) -> None:
        for cluster in np.flatnonzero(self.anchor):
            rest = self.anchor & (np.arange(len(self.anchor)) != cluster)
            if rest.any() and self._promising(self._draw(rest, _ROUND)[1]):
                self.anchor = rest

    def _draw(self, anchor: Array, count: int) -> tuple[Array, Array]:
        """Give fresh masks (S, C) that keep an anchor, and their margins (S,)."""
        # An unfinished search must mark some cluster, or it would read as having found no signal.
        if self.used + count > self._limit and self.anchor.any():
            raise _OutOfSamplesError
        self.used += count
        chance = self._settings.anchor_keep
        keep = anchor | (self._stream.random_sample((count, len(anchor))) < chance)
        margins = np.full(count, -1.0)  # an empty cloud holds no label
        filled = np.flatnonzero(keep.any(axis=1))
        for start in range(0, len(filled), _PIECE):
            rows = filled[start : start + _PIECE]
            margins[rows] = self._margins(self._scorer(Masks(keep[rows])))
        return keep, margins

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
