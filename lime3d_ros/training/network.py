"""PointNet as it is trained: with batch norm and dropout, folded away afterwards."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..model.checkpoint import fold
from ..model.pointnet import Layer, Weights
from ..model.torch_pointnet import TorchPointNet

_DROPOUT = 0.15
_STEEPNESS = 1.5


class TrainingPointNet(TorchPointNet):
    """Has no batch norm on the first layer, whose hinges `spread` places."""

    def __init__(
        self, point_widths: Sequence[int], head_widths: Sequence[int], tnets: bool = False
    ) -> None:
        super().__init__(point_widths, head_widths, pooled_relu=False)
        for linear in self.point[::2].children():
            nn.init.kaiming_normal_(linear.get_parameter("weight"), nonlinearity="relu")
        # Without these, two in five units of the middle layers die.
        for layer in range(len(point_widths) - 3, 0, -1):
            self.point.insert(2 * layer + 1, _PointNorm(point_widths[layer + 1]))
        widths = [point_widths[-1], *head_widths]
        self.pooled = nn.BatchNorm1d(widths[0])
        hidden = [
            module
            for pair in pairwise(widths[:-1])
            for module in (
                nn.Linear(*pair),
                nn.BatchNorm1d(pair[1]),
                nn.ReLU(),
                nn.Dropout(_DROPOUT),
            )
        ]
        self.last = nn.Linear(widths[-2], widths[-1])
        self.head = nn.Sequential(*hidden, self.last)
        if tnets:
            self.input_tnet = _tnet(point_widths, head_widths, 3)
            self.feature_tnet = _tnet(
                [point_widths[1], *point_widths[1:]], head_widths, point_widths[1]
            )

    @torch.no_grad()
    def spread(self, clouds: Tensor) -> None:
        """Start each first-layer unit's hinge at a point of one of `clouds` (B, N, channels).

        It is steeper across a thin object, so that poles and buildings are both resolved.
        """
        weight, bias = (self.point[0].get_parameter(name) for name in ("weight", "bias"))
        chosen = clouds[torch.arange(len(bias)) % len(clouds)]
        steepness = _STEEPNESS / (chosen.std(dim=1) + 0.05).sqrt()
        steepness[:, 3:] = 0.7
        weight.copy_(nn.functional.normalize(torch.randn(weight.shape), dim=1) * steepness)
        bias.copy_(-(weight * chosen[:, 0]).sum(dim=1))

    def pool(self, hidden: Tensor) -> Tensor:
        """Apply the last point layer and take the maxima, with a cheap backward pass."""
        last = self.point[-1]
        return _Maximum.apply(hidden, last.get_parameter("weight")) + last.get_parameter("bias")

    def to_weights(self) -> Weights:
        """Fold the batch norms into the layers."""
        state = {name: value.cpu().double().numpy() for name, value in self.state_dict().items()}

        def layers(part: str) -> list[Layer]:
            return [
                fold(
                    state[f"{part}.{i}.weight"], state[f"{part}.{i}.bias"], state, f"{part}.{i + 1}"
                )
                for i, module in enumerate(getattr(self, part))
                if isinstance(module, nn.Linear)
            ]

        point, head = layers("point"), layers("head")
        width = len(point[-1].bias)
        pooled = fold(np.eye(width), np.zeros(width), state, "pooled")
        head[0] = Layer(pooled.weight @ head[0].weight, pooled.bias @ head[0].weight + head[0].bias)
        tnets = [self.input_tnet, self.feature_tnet]
        folded = [
            tnet.to_weights() if isinstance(tnet, TrainingPointNet) else None for tnet in tnets
        ]
        return Weights(point, head, False, *folded)


class _PointNorm(nn.BatchNorm1d):
    """Batch norm over all points of (B, N, channels)."""

    def forward(self, points: Tensor) -> Tensor:
        return super().forward(points.flatten(0, 1)).view_as(points)


class _Maximum(torch.autograd.Function):
    """`(hidden @ weight.T).amax(dim=1)`. Only each channel's winning point has a gradient."""

    @staticmethod
    def forward(context: Any, hidden: Tensor, weight: Tensor) -> Tensor:
        # As images with channels last, for which torch has its fastest CPU kernels.
        images = hidden.unsqueeze(1).permute(0, 3, 1, 2)
        features = nn.functional.conv2d(images, weight[..., None, None])
        maxima, winners = nn.functional.adaptive_max_pool2d(features, 1, return_indices=True)
        starts = torch.arange(len(hidden), device=hidden.device)[:, None] * hidden.shape[1]
        context.save_for_backward(hidden, weight, winners.flatten(1) + starts)
        return maxima.flatten(1)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        hidden, weight, winners = context.saved_tensors
        points = hidden.flatten(0, 1)
        weighted_sums = partial(nn.functional.embedding_bag, mode="sum")
        of_weight = weighted_sums(winners.T, points, per_sample_weights=gradient.T.contiguous())
        rows, order = winners.flatten().sort(stable=True)
        starts = torch.searchsorted(rows, torch.arange(len(points), device=rows.device))
        of_points = weighted_sums(
            order % len(weight), weight, starts, per_sample_weights=gradient.flatten()[order]
        )
        return of_points.view_as(hidden), of_weight


def _tnet(point_widths: Sequence[int], head_widths: Sequence[int], side: int) -> TrainingPointNet:
    """Build a T-Net that starts as the identity."""
    tnet = TrainingPointNet(point_widths, [*head_widths[:-1], side * side])
    with torch.no_grad():
        tnet.last.weight.zero_()
        tnet.last.bias.copy_(torch.eye(side).flatten())
    return tnet
