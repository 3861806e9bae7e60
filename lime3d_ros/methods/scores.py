"""The one number per sample that a method explains."""

from __future__ import annotations

import numpy as np

from ..arrays import Array

SCORES = ("log_odds", "logit", "log_probability", "probability")


def class_score(logits: Array, target: int, score: str) -> Array:
    """Give the target class's score (S,) from logits (S, K)."""
    by_class = logits.T.copy()
    own = by_class[target].copy()
    if score == "logit":
        return own
    by_class[target] = -np.inf
    rival = by_class.max(axis=0)
    by_class -= rival
    log_odds = own - rival - np.log(np.exp(by_class, out=by_class).sum(axis=0))
    if score == "log_odds":
        return log_odds
    log_probability = -np.logaddexp(0, -log_odds.astype(np.float64))
    return log_probability if score == "log_probability" else np.exp(log_probability)


def score_gradient(logits: Array, target: int, score: str) -> Array:
    """Give the gradient (S, K) of `class_score` with respect to the logits (S, K)."""
    gradient = np.zeros(logits.shape)
    if score != "logit":
        rivals = logits.astype(np.float64)
        rivals[:, target] = -np.inf
        shares = np.exp(rivals - rivals.max(axis=1, keepdims=True))
        gradient -= shares / shares.sum(axis=1, keepdims=True)
    gradient[:, target] = 1
    if score in ("logit", "log_odds"):
        return gradient
    probability = class_score(logits, target, "probability")[:, None]
    return gradient * (1 - probability) * (probability if score == "probability" else 1)
