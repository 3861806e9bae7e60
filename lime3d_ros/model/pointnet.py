"""PointNet in numpy, with exact masked scores from cached cluster maxima."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Array
from ..extras import require
from .masks import Encoded, Network, Scorer

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True)
class Layer:
    """`rows @ weight + bias`, with any batch norm folded in; `weight` is (in, out)."""

    weight: Array
    bias: Array


@dataclass(frozen=True)
class Weights:
    """A PointNet. A ReLU follows every layer but the last of `head` and perhaps of `point`.

    A T-Net is a PointNet whose output is a square matrix, identity included. The feature
    transform follows the first point layer.
    """

    point: Sequence[Layer]
    head: Sequence[Layer]
    pooled_relu: bool = True
    input_tnet: Weights | None = None
    feature_tnet: Weights | None = None


def torch_module(weights: Weights) -> nn.Module:
    """Build the torch twin of a network."""
    require("torch", "Running a model in torch")
    from .torch_pointnet import TorchPointNet

    return TorchPointNet.from_weights(weights)


class PointNet(Network):
    """The part without T-Nets: layers per point, a maximum per channel, then the head."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        # relu(h + b) = max(h, -b) + b, and that last b moves into the next layer's bias.
        # So each layer costs a product and one pass, and the bias is added once, at the end.
        layers: list[tuple[Array, Array]] = []
        shift = np.zeros(len(weights.point[0].weight))
        for layer in (*weights.point, *weights.head):
            shift = shift @ layer.weight.astype(np.float64) + layer.bias
            layers.append((np.ascontiguousarray(layer.weight, "f4"), (-shift).astype("f4")))
        self._point, self._head = layers[: len(weights.point)], layers[len(weights.point) :]

    def point_features(self, inputs: Array, transform: Array | None = None) -> Array:
        """Give features (N, D) of `inputs @ transform`, to be pooled and passed to `activate`."""
        first = self._point[0][0]
        features = inputs @ (first if transform is None else transform @ first)
        for (_, floor), (weight, _) in zip(self._point, self._point[1:], strict=False):
            features = np.maximum(features, floor, out=features) @ weight
        return features

    def activate(self, maxima: Array) -> Array:
        """Apply the last point layer's ReLU in place. It commutes with any maximum."""
        if self.weights.pooled_relu:
            np.maximum(maxima, self._point[-1][1], out=maxima)
        return maxima

    def head(self, pooled: Array) -> Array:
        """Give the outputs (..., K) for activated maxima (..., D)."""
        for weight, floor in self._head[:-1]:
            pooled = pooled @ weight
            np.maximum(pooled, floor, out=pooled)
        weight, floor = self._head[-1]
        return pooled @ weight - floor

    def encode(self, inputs: Array) -> Encoded:
        """Compute the point features, once for all masks."""
        return _Features(self, self.point_features(inputs))

    def to_torch(self) -> nn.Module:
        """Build the torch twin."""
        return torch_module(self.weights)


@dataclass
class _Features:
    network: PointNet
    features: Array
    maxima: Array | None = None  # of any clusters: a shorter way to the overall maximum

    @cached_property
    def logits(self) -> Array:
        rows = self.features if self.maxima is None else self.maxima
        return self.network.head(self.network.activate(np.maximum.reduce(rows)))

    def scorer(self, cluster_of_point: Array, clusters: int) -> Scorer:
        # Exact: a point's features do not depend on the other points, so the maximum over the
        # kept points is the maximum over the kept clusters' maxima.
        maxima = self.network.activate(cluster_maxima(self.features, cluster_of_point, clusters))
        self.maxima = maxima
        return lambda masks: self.network.head(masks.maximum(maxima))


def cluster_maxima(features: Array, cluster_of_point: Array, clusters: int) -> Array:
    """Reduce features (N, D) to one maximum per cluster (C, D).

    `np.maximum.reduceat` is several times slower than looping over the clusters or, where that
    is shorter, over their first, second, ... members.
    """
    order = cluster_of_point.astype(np.uint16).argsort(kind="stable")
    sizes = np.bincount(cluster_of_point, minlength=clusters)
    starts = sizes.cumsum() - sizes
    maxima = np.empty((clusters, features.shape[1]), features.dtype)
    depth = int(sizes.max())
    if clusters <= depth:
        for row, start, size in zip(maxima, starts.tolist(), sizes.tolist(), strict=True):
            np.maximum.reduce(features.take(order[start : start + size], 0), 0, out=row)
        return maxima
    largest_first = np.argsort(-sizes)
    ranks = np.arange(depth)[:, None]
    members = order.take(starts[largest_first] + ranks, mode="clip")
    running = features.take(members[0], 0)
    for rows, count in zip(members[1:], (sizes > ranks[1:]).sum(axis=1).tolist(), strict=True):
        np.maximum(running[:count], features.take(rows[:count], 0), out=running[:count])
    maxima[largest_first] = running
    return maxima
