"""Occlusion maps: how far the score falls without one cluster, or without a cube of space."""

from __future__ import annotations

from itertools import product

import numpy as np

from ..arrays import Array
from ..model.masks import Masks, Scorer
from .explanation import Attribution
from .settings import ExplainSettings
from .subject import Subject
from .superpoints import Partition

_PIECE = 512  # masks scored at once


def occlusion(
    subject: Subject, settings: ExplainSettings, clusters: int, samples: int
) -> Attribution:
    """Weigh each cluster by the mean fall of the score over the occlusions that hide it."""
    if settings.cube:
        partition, hidden_by = _sliding_cube(subject, settings.cube)
        scorer = subject.scorer(partition, settings.flip)
    else:
        partition, scorer = subject.clustered(settings, clusters)
        hidden_by = np.arange(len(partition))[:, None]
    scores = subject.scores(occluded_logits(scorer, hidden_by), settings).astype(np.float64)
    weights = (scores[-1] - scores)[hidden_by].mean(axis=1)
    return Attribution(partition, weights, np.zeros(len(weights)), len(scores))


def _sliding_cube(subject: Subject, side: float) -> tuple[Partition, Array]:
    """Cut space into cells of half a side, and number the 8 cubes (C, 8) that hide each cell."""
    offsets = subject.prepared.inputs[:, :3].astype(np.float64)
    offsets -= offsets.min(axis=0)
    cells = (offsets / offsets.max() * (2 / side - 1e-9)).astype(np.intp)
    strides = (cells.max() + 2) ** np.arange(3)
    labels = cells @ strides
    corners = np.unique(labels)[:, None] + np.array(list(product((0, 1), repeat=3))) @ strides
    return subject.grouped(labels), np.unique(corners, return_inverse=True)[1].reshape(-1, 8)


def occluded_logits(scorer: Scorer, hidden_by: Array) -> Array:
    """Score each occlusion and, last, the whole object. `hidden_by` (C, H) numbers them."""
    count = int(hidden_by.max()) + 2
    keep = np.ones((count, len(hidden_by)), bool)
    keep[hidden_by, np.arange(len(hidden_by))[:, None]] = False
    pieces = [FewRemoved(keep[start : start + _PIECE]) for start in range(0, count, _PIECE)]
    return np.concatenate([scorer(masks) for masks in pieces])


class FewRemoved(Masks):
    """Masks that each remove a few clusters."""

    def maximum(self, values: Array) -> Array:
        """Go down each channel's ranking. Exact: a mask's maximum is the first that it keeps."""
        removed, left = ~self.keep.T, values.T.copy()
        channels, best = np.arange(len(left)), left.argmax(axis=1)
        result = np.tile(left[channels, best], (len(self), 1))
        channel, mask = np.divmod(np.flatnonzero(removed[best]), len(self))
        for _ in values:
            if not len(mask):
                break
            left[channels, best] = -np.inf
            best = left.argmax(axis=1)
            result[mask, channel] = left[channel, best[channel]]
            lost = removed[best[channel], mask]
            channel, mask = channel[lost], mask[lost]
        return result
