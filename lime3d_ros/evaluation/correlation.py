"""Pearson's correlation, defined for flat series too."""

from __future__ import annotations

import math

import numpy as np

from ..arrays import Array

_FLAT = 1e-9


def correlation(a: Array, b: Array) -> float:
    """Correlate two series: 0 if one is flat, and NaN if both are, as nothing was observed."""
    flat = [np.ptp(series) < _FLAT for series in (a, b)]
    if any(flat):
        return math.nan if all(flat) else 0.0
    return float(np.corrcoef(a, b)[0, 1])
