"""PointNet as it is trained: with batch norm and dropout in the head, folded away afterwards."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from ..model.checkpoint import fold
from ..model.pointnet import Layer, Weights
from ..model.torch_pointnet import TorchPointNet

_DROPOUT = 0.15


class TrainingPointNet(TorchPointNet):
    """Has no batch norm between point layers, where it would double a CPU's training time."""

    def __init__(
        self, point_widths: Sequence[int], head_widths: Sequence[int], tnets: bool = False
    ) -> None:
        super().__init__(point_widths, head_widths, pooled_relu=False)
        for linear in self.point[::2].children():
            nn.init.kaiming_normal_(linear.get_parameter("weight"), nonlinearity="relu")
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
        self.last = nn.Linear(*widths[-2:])
        self.head = nn.Sequential(*hidden, self.last)
        if tnets:
            self.input_tnet = _tnet(point_widths, head_widths, 3)
            self.feature_tnet = _tnet(
                [point_widths[1], *point_widths[1:]], head_widths, point_widths[1]
            )

    def pool(self, hidden: Tensor) -> Tensor:
        """Find each channel's winning point without gradients: only that point gets any."""
        last = self.point[-1]
        weight, bias = last.get_parameter("weight"), last.get_parameter("bias")
        with torch.no_grad():
            features = (hidden @ weight.T).unsqueeze(1).permute(0, 3, 1, 2)
            winners = nn.functional.adaptive_max_pool2d(features, 1, return_indices=True)[
                1
            ].flatten(1)
            winners += torch.arange(len(hidden), device=hidden.device)[:, None] * hidden.shape[1]
        won = hidden.flatten(0, 1).index_select(0, winners.flatten()).unflatten(0, winners.shape)
        return (won * weight).sum(dim=-1) + bias

    def to_weights(self, temperature: float = 1.0) -> Weights:
        """Fold the batch norms, and a temperature that divides the outputs, into the layers."""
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
        head[-1] = Layer(head[-1].weight / temperature, head[-1].bias / temperature)
        tnets = [self.input_tnet, self.feature_tnet]
        folded = [
            tnet.to_weights() if isinstance(tnet, TrainingPointNet) else None for tnet in tnets
        ]
        return Weights(point, head, False, *folded)


def _tnet(point_widths: Sequence[int], head_widths: Sequence[int], side: int) -> TrainingPointNet:
    """Build a T-Net that starts as the identity."""
    tnet = TrainingPointNet(point_widths, [*head_widths[:-1], side * side])
    with torch.no_grad():
        tnet.last.weight.zero_()
        tnet.last.bias.copy_(torch.eye(side).flatten())
    return tnet
