"""Ground that the segmenter left on an object, and how much of the evidence lies on it."""

from __future__ import annotations

import numpy as np

from ..arrays import Array
from ..clouds.axes import to_z_up
from ..methods.explanation import Explanation

_SLAB_M = 0.15
_CELL_M, _CELLS = 0.2, 256  # a grid seen from above, which wraps around
_BESIDE = np.array([(a, b) for a in range(-2, 3) for b in range(-2, 3) if a * a + b * b <= 5])
_STEPS = _BESIDE @ [_CELLS, 1]
_LEAST_HEIGHT_M = 0.5
_GROUND_REACH_M, _GROUND_DEPTH_M = 1.0, 0.45


def ground_remnants(points: Array) -> Array:
    """Mark (N,) an object's z-up points that are at its very bottom, with none of it above them.

    Wheels and feet are at the bottom too, but they carry something.
    """
    height = points[:, 2] - points[:, 2].min()
    low = height < _SLAB_M
    if height.max() < _LEAST_HEIGHT_M:
        return np.zeros(len(points), bool)
    x, y = np.floor((points[:, :2] - points[0, :2]).T * (1 / _CELL_M)).astype(np.intp)
    cell, covered = x * _CELLS + y, np.zeros(_CELLS**2, bool)
    covered.put(cell[height > 2 * _SLAB_M] & (_CELLS**2 - 1), True)
    low[low] = ~covered.take((_STEPS[:, None] + cell[low]) & (_CELLS**2 - 1)).any(axis=0)
    return low


def ground_evidence(explanation: Explanation, up: str, scan: Array | None) -> tuple[float, Array]:
    """Give the share of the positive weight that lies on ground remnants, and marks (N,) for them.

    Where the z-up `scan` (M, 3) shows lower ground nearby, the object's bottom is not the ground.
    """
    points = to_z_up(explanation.points[:, :3], up)
    remnants = ground_remnants(points)
    support, cluster = np.maximum(explanation.weights, 0), explanation.cluster_of_point
    if not remnants.any() or not support.any() or _floats(points[remnants], scan):
        return 0.0, np.zeros(len(points), bool)
    on_ground = np.bincount(cluster, remnants) / np.bincount(cluster)
    return float(support @ on_ground / support.sum()), remnants


def _floats(remnants: Array, scan: Array | None) -> bool:
    if scan is None:
        return False
    x, y, z = remnants[len(remnants) // 2]
    near = scan[np.flatnonzero(np.abs(scan[:, 0] - x) < _GROUND_REACH_M)]
    lower = (np.abs(near[:, 1] - y) < _GROUND_REACH_M) & (near[:, 2] < z - _GROUND_DEPTH_M)
    return bool(lower.any())
