"""The least share of an object's points whose removal changes its label."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..methods.explanation import Explanation
from ..methods.scores import class_score
from ..methods.subject import Subject
from ..model.masks import Masks, Scorer

_WORTH_PRUNING = 0.4  # a larger share does not prune down to a fragile one


@dataclass(frozen=True)
class Removal:
    """Without the `removed` (N,) points, a `share` of those seen, the label is `class_name`."""

    removed: Array
    share: float
    class_name: str


class _Suffixes(Masks):
    """The masks that remove the first 1, 2, ... C - 1 clusters of an order (C,)."""

    def __init__(self, order: Array) -> None:
        super().__init__(order.argsort() >= np.arange(1, len(order))[:, None])
        self._order = order

    def maximum(self, values: Array) -> Array:
        # Exact: each mask keeps what the next one keeps, and one more cluster.
        return np.maximum.accumulate(values[self._order[:0:-1]])[::-1]


def least_removal(subject: Subject, explanation: Explanation) -> Removal | None:
    """Search for few clusters that a recognised label depends on, guided by its explanation.

    It removes the most supportive clusters, by weight and by weight per point, until the label
    changes, and then puts back those that are not needed. The result was scored by the model, so
    it is an upper bound of the least share. None: no removal that was tried changed the label.
    """
    partition, scorer = subject.clustered(explanation.settings, explanation.clusters)
    sizes = np.bincount(partition.cluster_of_point)
    found = []
    for merit in (explanation.weights / sizes, explanation.weights):
        masks = _Suffixes(np.argsort(-merit, kind="stable"))
        found += _changing(subject, scorer, masks)[:1]
    if not found:
        return None
    keep, logits = max(found, key=lambda pair: sizes @ pair[0])
    while (~keep).sum() > 1 and sizes @ ~keep <= _WORTH_PRUNING * sizes.sum():
        one_back = keep | np.eye(len(keep), dtype=bool)[~keep]
        if not (found := _changing(subject, scorer, _NearlySame(one_back))):
            break
        keep, logits = max(found, key=lambda pair: sizes @ pair[0])
    removed = ~keep[partition.cluster_of_point]
    return Removal(removed, float(removed.mean()), subject.model.decide(logits).class_name)


class _NearlySame(Masks):
    """Masks that each keep one cluster beside those that they all keep."""

    def maximum(self, values: Array) -> Array:
        shared = self.keep.all(axis=0)
        return np.maximum(values[(self.keep & ~shared).argmax(axis=1)], values[shared].max(axis=0))


def _changing(subject: Subject, scorer: Scorer, masks: Masks) -> list[tuple[Array, Array]]:
    """List the masks under which the label is another, each with its logits."""
    model, logits = subject.model, scorer(masks)
    label = model.class_index(subject.label.class_name)
    changed = logits.argmax(axis=1) != label
    if model.min_probability:
        changed |= class_score(logits, label, "probability") < model.min_probability
    return list(zip(masks.keep[changed], logits[changed], strict=True))
