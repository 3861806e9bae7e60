"""The least share of an object's points whose removal changes its label."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..methods.explanation import Explanation
from ..methods.scores import class_score
from ..methods.subject import Subject
from ..model.masks import Masks, Scorer

_MOST_ROUNDS = 3


@dataclass(frozen=True)
class Removal:
    """Without the `removed` (N,) points, a `share` of those seen, the label is `class_name`."""

    removed: Array
    share: float
    class_name: str


class _Suffixes(Masks):
    """The masks that remove the first 1, 2, ... `most` clusters of an order (C,)."""

    def __init__(self, order: Array, most: int) -> None:
        super().__init__(order.argsort() >= np.arange(1, most + 1)[:, None])
        self._order = order

    def maximum(self, values: Array) -> Array:
        # Exact: each mask keeps what the next one keeps, and one more cluster. Doubling strides
        # are several times faster than np.maximum.accumulate.
        ordered, stride = values[self._order[1:]], 1
        maxima = ordered[: len(self)]
        maxima[-1] = ordered[len(self) - 1 :].max(axis=0)
        while stride < len(maxima):
            maxima[:-stride] = np.maximum(maxima[:-stride], maxima[stride:])
            stride *= 2
        return maxima


class _OneBack(Masks):
    """The masks that keep the clusters `kept` and one of the `removed`."""

    def __init__(self, kept: Array, removed: Array) -> None:
        super().__init__(np.arange(len(kept) + len(removed)) == removed[:, None])
        self.keep[:, kept] = True
        self._kept, self._removed = kept, removed

    def maximum(self, values: Array) -> Array:
        return np.maximum(values[self._removed], values[self._kept].max(axis=0))


def least_removal(subject: Subject, explanation: Explanation) -> Removal | None:
    """Search for few clusters that a recognised label depends on, guided by its explanation.

    It removes clusters by their weight per point until the label changes. Weights miss clusters
    that stand in for each other, so it then sorts the removed ones by what each would restore,
    and tries again. The model scored the result, so it is an upper bound of the least share.
    None: no removal that was tried changed the label.
    """
    partition, scorer = subject.clustered(explanation.settings, explanation.clusters)
    sizes = np.bincount(partition.cluster_of_point)
    order, most = np.argsort(-explanation.weights / sizes, kind="stable"), len(sizes) - 1
    label, best = subject.model.class_index(subject.label.class_name), None
    for _ in range(_MOST_ROUNDS):
        if not (change := _first_change(subject, scorer, _Suffixes(order, most), label)):
            break
        count, logits = change
        removed, most = order[:count], count - 1
        best = removed.copy(), logits
        if not most:
            break
        scores = np.vstack([logits, scorer(_OneBack(order[count:], removed))])
        scores = class_score(scores, label, "log_odds")
        order[:count] = removed[
            np.argsort((scores[0] - scores[1:]) / sizes[removed], kind="stable")
        ]
    if best is None:
        return None
    marks = np.bincount(best[0], minlength=len(sizes)).astype(bool)[partition.cluster_of_point]
    return Removal(marks, float(marks.mean()), subject.model.decide(best[1]).class_name)


def _first_change(
    subject: Subject, scorer: Scorer, masks: _Suffixes, label: int
) -> tuple[int, Array] | None:
    """Give the fewest clusters without which the label is another, and the logits then."""
    logits, least = scorer(masks), subject.model.min_probability
    changed = logits.argmax(axis=1) != label
    if least:
        changed |= class_score(logits, label, "probability") < least
    first = int(changed.argmax())
    return (first + 1, logits[first]) if changed[first] else None
