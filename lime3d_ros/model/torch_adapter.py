"""A user's torch module, brought to one calling convention."""

from __future__ import annotations

import contextlib
import copy

import torch
from torch import Tensor, nn

from ..arrays import Array
from ..errors import ModelError
from .model import LEAST_PROBABILITY


def torch_device(name: str) -> torch.device:
    """Check that a device exists."""
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ModelError(
            f"device {name!r} is not available: {str(error).splitlines()[0]}"
        ) from error


class TorchAdapter(nn.Module):
    """Maps (B, N, channels) on any device to logits (B, K) on that device."""

    def __init__(
        self, module: nn.Module, channels_first: bool, probabilities: bool, device: str
    ) -> None:
        super().__init__()
        self.device = torch_device(device)
        # A copy, so that the caller's module keeps its mode and device.
        self.module = copy.deepcopy(module).to(self.device)
        with contextlib.suppress(NotImplementedError):  # an exported program's mode is fixed
            self.module.eval()
        self.channels_first, self.probabilities = channels_first, probabilities

    def on(self, device: str) -> TorchAdapter:
        """Give a copy that runs on another device."""
        return TorchAdapter(self.module, self.channels_first, self.probabilities, device)

    def forward(self, points: Tensor) -> Tensor:
        """Run the module."""
        inputs = points.to(self.device)
        result = self.module(inputs.transpose(1, 2) if self.channels_first else inputs)
        # PointNet implementations commonly return their transforms after the scores.
        scores: Tensor = (result[0] if isinstance(result, tuple | list) else result).to(
            points.device
        )
        return scores.clamp_min(LEAST_PROBABILITY).log() if self.probabilities else scores

    def predict(self, clouds: Array) -> Array:
        """Run the module on a numpy batch."""
        with torch.no_grad():
            return self.forward(torch.from_numpy(clouds)).float().numpy()
