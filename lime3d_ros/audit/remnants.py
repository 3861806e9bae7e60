"""Ground that the segmenter left on an object, and how much of the evidence lies on it."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ..arrays import Array
from ..clouds.axes import to_z_up
from ..methods.explanation import Explanation

_SLAB_M = 0.15
_BESIDE_M = 0.4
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
    above = cKDTree(points[height > 2 * _SLAB_M, :2], balanced_tree=False, compact_nodes=False)
    low[low] = np.isinf(above.query(points[low, :2], distance_upper_bound=_BESIDE_M)[0])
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
