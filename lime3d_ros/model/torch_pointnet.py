"""PointNet in torch: for training, gradient methods and `Model.to_torch`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from .pointnet import Weights


class TorchPointNet(nn.Module):
    """Maps points (B, N, channels) to outputs (B, K). `Weights` describes the structure."""

    def __init__(
        self,
        point_widths: Sequence[int],
        head_widths: Sequence[int],
        *,
        pooled_relu: bool = True,
        input_tnet: TorchPointNet | None = None,
        feature_tnet: TorchPointNet | None = None,
    ) -> None:
        """Build layers between the widths: channels first in one, outputs last in the other."""
        super().__init__()
        self.point = _stack(point_widths)
        self.pooled: nn.Module = nn.ReLU() if pooled_relu else nn.Identity()
        self.head = _stack([point_widths[-1], *head_widths])
        self.input_tnet, self.feature_tnet = input_tnet, feature_tnet

    def forward(self, points: Tensor) -> Tensor:
        """Run the network."""
        if self.input_tnet is not None:
            turned = points[..., :3] @ self.input_tnet(points).unflatten(-1, (3, 3))
            points = torch.cat([turned, points[..., 3:]], dim=-1)
        for index, module in enumerate([*self.point][:-1]):
            points = module(points)
            if index == 1 and self.feature_tnet is not None:
                points = points @ self.feature_tnet(points).unflatten(-1, (points.shape[-1], -1))
        return self.head(self.pooled(self.pool(points)))

    def pool(self, hidden: Tensor) -> Tensor:
        """Apply the last point layer, and take each channel's maximum over the points."""
        return self.point[-1](hidden).amax(dim=-2)

    @classmethod
    def from_weights(cls, weights: Weights) -> TorchPointNet:
        """Build the twin of a numpy network, in evaluation mode."""
        # Layers draw initial weights, which must not disturb the caller's random stream.
        with torch.random.fork_rng(devices=[]):
            network = cls(
                [len(weights.point[0].weight), *(len(layer.bias) for layer in weights.point)],
                [len(layer.bias) for layer in weights.head],
                pooled_relu=weights.pooled_relu,
                input_tnet=cls.from_weights(weights.input_tnet) if weights.input_tnet else None,
                feature_tnet=cls.from_weights(weights.feature_tnet)
                if weights.feature_tnet
                else None,
            )
        linears = [*network.point][::2] + [*network.head][::2]
        for linear, layer in zip(linears, [*weights.point, *weights.head], strict=True):
            state = {"weight": np.array(layer.weight.T), "bias": np.array(layer.bias)}
            linear.load_state_dict({name: torch.from_numpy(data) for name, data in state.items()})
        return network.eval()


def _stack(widths: Sequence[int]) -> nn.Sequential:
    modules = [part for pair in pairwise(widths) for part in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*modules[:-1])
