"""Matching objects between frames."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Array


def match(previous: Array, current: Array, within_m: float = 2.0) -> Array:
    """Give each of `current` (K, 3) its row in `previous`, or -1. Matches are mutual nearest."""
    if not len(previous) or not len(current):
        return np.full(len(current), -1)
    distance, nearest = cKDTree(previous).query(current)
    mutual = cKDTree(current).query(previous)[1][nearest] == np.arange(len(current))
    return np.where(mutual & (distance <= within_m), nearest, -1)
