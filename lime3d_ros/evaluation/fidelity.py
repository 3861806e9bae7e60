"""How closely LIME's linear model follows the network on its own samples (section 3.2.1).

Where the paper and its authors' code differ, this follows the code, which made the published
figures. The mean loss is the difference of the means (the paper's formula repeats L1). Weighted
losses divide by the sum of the weights, not by the samples. Both sums of R² are weighted.
"""

from __future__ import annotations

import math

import numpy as np

from ..arrays import Array
from ..methods.designs import Design
from ..methods.explanation import Explanation
from ..methods.subject import Subject
from ..methods.surrogate import kernel_weights


def fidelity(subject: Subject, explanation: Explanation) -> dict[str, float]:
    """Give the seven metrics and the held-out R² of a LIME explanation; nothing for another."""
    if explanation.method != "lime":
        return {}
    settings, clusters = explanation.settings, explanation.clusters
    design = Design.covering(settings.masks, clusters, explanation.samples, settings.seed)
    logits = subject.logits(subject.clustered(settings, clusters)[1], design)
    keep = design.keep
    metrics = fidelity_metrics(
        subject.scores(logits, settings).astype(np.float64),
        explanation.intercept + keep @ explanation.weights,
        kernel_weights(keep, settings.kernel_width),
        clusters,
    )
    return metrics | {"held_out_r2": explanation.r2}


def fidelity_metrics(
    scores: Array, predicted: Array, kernel: Array, parameters: int
) -> dict[str, float]:
    """Compare a surrogate's `predicted` scores (S,) with the network's."""
    errors, share = predicted - scores, kernel / kernel.sum()
    variance = float(share @ (scores - share @ scores) ** 2)
    weighted_l2 = float(share @ errors**2)
    unexplained = weighted_l2 / variance if np.ptp(scores) else math.nan
    freedom = len(scores) - parameters - 1
    return {
        "mean_loss": abs(float(errors.mean())),
        "l1": float(np.abs(errors).mean()),
        "weighted_l1": float(share @ np.abs(errors)),
        "l2": float(np.mean(errors**2)),
        "weighted_l2": weighted_l2,
        "weighted_r2": 1 - unexplained,
        "adjusted_r2": 1 - unexplained * (len(scores) - 1) / freedom if freedom > 0 else math.nan,
    }
