"""PointNet with T-Nets, scored exactly in stages.

The input T-Net sees untransformed points, so its cluster maxima are cached. Everything after
it depends on which points remain, and runs per mask on the kept points alone. The heads run
once for all masks, and each transform is folded into the next layer's weights.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Array
from .masks import Encoded, Masks, Network, Scorer
from .pointnet import PointNet, Weights, torch_module

if TYPE_CHECKING:
    from torch import nn


def build_network(weights: Weights) -> Network:
    """Choose the engine for a PointNet's weights."""
    has_tnet = weights.input_tnet or weights.feature_tnet
    return TransformedPointNet(weights) if has_tnet else PointNet(weights)


class TransformedPointNet(Network):
    """A PointNet with an input T-Net, a feature T-Net, or both."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self._input_tnet = PointNet(weights.input_tnet) if weights.input_tnet else None
        self._feature_tnet = PointNet(weights.feature_tnet) if weights.feature_tnet else None
        self._main = PointNet(replace(weights, point=weights.point[bool(weights.feature_tnet) :]))

    def encode(self, inputs: Array) -> Encoded:
        """Compute the input T-Net's point features, once for all masks."""
        return _Staged(self, inputs, self._input_tnet.encode(inputs) if self._input_tnet else None)

    def to_torch(self) -> nn.Module:
        """Build the torch twin."""
        return torch_module(self.weights)

    def finish(self, clouds: Sequence[Array], input_transforms: Array | None) -> Array:
        """Give the logits (S, K) of S clouds, from their input T-Net's outputs (S, 9)."""
        first = self.weights.point[0]
        # Further fields, such as normals, pass the input transform unchanged.
        transforms = np.tile(np.eye(len(first.weight), dtype=np.float32), (len(clouds), 1, 1))
        if input_transforms is not None:
            transforms[:, :3, :3] = input_transforms.reshape(-1, 3, 3)
        if self._feature_tnet is None:
            return _forward(self._main, clouds, transforms)
        clouds = [
            np.maximum(cloud @ (transform @ first.weight), -first.bias) + first.bias
            for cloud, transform in zip(clouds, transforms, strict=True)
        ]
        outputs = _forward(self._feature_tnet, clouds, [None] * len(clouds))
        return _forward(self._main, clouds, outputs.reshape(len(clouds), len(first.bias), -1))


def _forward(
    network: PointNet, clouds: Sequence[Array], transforms: Iterable[Array | None]
) -> Array:
    maxima = [
        network.point_features(cloud, transform).max(axis=0)
        for cloud, transform in zip(clouds, transforms, strict=True)
    ]
    return network.head(network.activate(np.array(maxima)))


@dataclass(frozen=True)
class _Staged:
    network: TransformedPointNet
    inputs: Array
    input_tnet: Encoded | None

    @cached_property
    def logits(self) -> Array:
        transform = self.input_tnet.logits if self.input_tnet else None
        return self.network.finish([self.inputs], transform).reshape(-1)

    def scorer(self, cluster_of_point: Array, clusters: int) -> Scorer:
        transforms = self.input_tnet.scorer(cluster_of_point, clusters) if self.input_tnet else None

        def score(masks: Masks) -> Array:
            clouds = [self.inputs[keep[cluster_of_point]] for keep in masks.keep]
            return self.network.finish(clouds, transforms(masks) if transforms else None)

        return score
