"""Judging and calibrating a classifier on held-out objects."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import log_softmax

from ..arrays import Array
from ..model.model import UNKNOWN, Model
from .datasets import Example


def confusion(model: Model, examples: Sequence[Example]) -> Array:
    """Count (true, predicted) pairs. An `unknown` that is no class has a last column of its own."""
    names = [*model.class_names, UNKNOWN]
    counts = np.zeros((len(model.class_names), len(names)), int)
    for example in examples:
        predicted = model.classify(example.points).class_name
        counts[names.index(example.class_name), names.index(predicted)] += 1
    return counts


def weighted_f1(counts: Array) -> float:
    """Average each class's F1 by its number of objects."""
    true, predicted = counts.sum(axis=1), counts.sum(axis=0)[: len(counts)]
    return float(np.average(2 * counts.diagonal() / np.maximum(true + predicted, 1), weights=true))


def confusion_table(counts: Array, class_names: Sequence[str]) -> str:
    """Lay out a confusion matrix: true classes down, predicted ones across, by number."""
    columns = counts.shape[1] if counts[:, -1].any() else len(counts)
    width = max(map(len, class_names))
    titles = [*range(len(counts)), "?"][:columns]
    lines = [" " * (width + 4) + "".join(f"{title:>5}" for title in titles)]
    for index, (name, row) in enumerate(zip(class_names, counts, strict=True)):
        cells = "".join(f"{count or '.':>5}" for count in row[:columns])
        lines.append(f"{index:>3} {name:<{width}}{cells}")
    return "\n".join(lines)


def best_temperature(logits: Array, classes: Array) -> float:
    """Find the divisor of logits (N, K) under which the true classes (N,) are likeliest."""
    candidates = np.geomspace(0.5, 3, 60)
    rows = np.arange(len(classes))
    fits = [log_softmax(logits / value, axis=1)[rows, classes].mean() for value in candidates]
    return float(candidates[np.argmax(fits)])


def calibration_error(probabilities: Array, right: Array) -> float:
    """Give the mean gap between stated probabilities (N,) and the share `right`, in ten bins."""
    bins = np.minimum(probabilities * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, probabilities - right)).sum() / len(bins))
