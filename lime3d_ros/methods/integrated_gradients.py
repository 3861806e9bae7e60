"""Integrated gradients: the object grows from the origin, and each point is credited on the way."""

from __future__ import annotations

import math

import numpy as np

from .explanation import Attribution
from .gradients import gradients
from .settings import ExplainSettings
from .subject import Subject

_BATCH_POINTS = 4096


def integrated_gradients(
    subject: Subject, settings: ExplainSettings, clusters: int, samples: int
) -> Attribution:
    """Integrate by the midpoint rule in `samples` steps. Further fields keep their values.

    The intercept is the score with all points at the origin. The weights would add up to the
    rest of the object's score; `completeness_gap` is by how much they miss it.
    """
    inputs = subject.prepared.inputs
    scales = np.ones((samples, 1, inputs.shape[1]), np.float32)
    scales[:, 0, :3] = (np.arange(samples)[:, None] + 0.5) / samples
    total, jumps = np.zeros((2, len(inputs)))
    last = np.empty((0, len(inputs)))
    step = max(1, _BATCH_POINTS // len(inputs))
    for start in range(0, samples, step):
        subject.pause()
        found = gradients(subject, settings, scales[start : start + step] * inputs)
        rates = (found * inputs[:, :3]).sum(axis=2)
        total += rates.sum(axis=0)
        jumps += (np.diff(np.concatenate([last, rates]), axis=0) ** 2).sum(axis=0)
        last = rates[-1:]
    weights = total / samples
    # A rate jumps anywhere between two steps, and the rule takes it to jump halfway. That error
    # is uniform, with a variance of 1/12.
    errors = np.sqrt(jumps / 12) / samples if samples > 1 else np.full(len(inputs), math.inf)

    origin = inputs.copy()
    origin[:, :3] = 0
    ends = np.array([subject.model.network.encode(origin).logits, subject.encoded.logits])
    baseline, score = subject.scores(ends, settings).tolist()
    details = {"completeness_gap": baseline + float(weights.sum()) - score}
    return Attribution(subject.pointwise(), weights, errors, samples, baseline, details=details)
