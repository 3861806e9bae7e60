"""The flips that move a masked cluster's points instead of removing them (section 3.1.3)."""

from __future__ import annotations

import numpy as np

from ..arrays import Array
from ..model.masks import Masks, Network, Scorer
from .superpoints import Partition

FLIPS = ("remove", "zero", "mean", "reverse")


def flipped_scorer(network: Network, inputs: Array, partition: Partition, flip: str) -> Scorer:
    """Prepare to score masks whose masked clusters are flipped, in the network's frame.

    Exact: where a point lands depends on no mask. So the object and its flipped copy are one
    cloud of 2C clusters, and each sample keeps a cluster or else its copy.
    """
    cluster, count = partition.cluster_of_point, len(partition)
    flipped = inputs.copy()
    for axis in flipped.T[:3]:
        if flip == "mean":
            axis[:] = (np.bincount(cluster, axis) / np.bincount(cluster))[cluster]
        else:
            axis *= -1 if flip == "reverse" else 0
    # Each point stands next to its copy, so a sample keeps the points' order.
    both = np.stack([inputs, flipped], axis=1).reshape(-1, inputs.shape[1])
    scorer = network.encode(both).scorer((cluster[:, None] + [0, count]).ravel(), 2 * count)
    return lambda masks: scorer(Masks(np.hstack([masks.keep, ~masks.keep])))
