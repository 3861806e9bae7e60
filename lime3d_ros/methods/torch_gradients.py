"""Gradients of any torch network: one with T-Nets, or a user's own."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch

from ..arrays import Array
from ..errors import ModelError
from ..model.model import Model

_MODULES: WeakKeyDictionary[Model, torch.nn.Module] = WeakKeyDictionary()


def through_torch(
    model: Model, clouds: Array, from_logits: Callable[[Array], Array], guided: bool
) -> Array:
    """Give the gradients at inputs (B, N, 3 + fields), from the score's gradient at the logits."""
    if model not in _MODULES:
        _MODULES[model] = model.to_torch()
    step = getattr(model.network, "batch", None) or len(clouds)
    size = getattr(model.network, "fixed_points", None)
    parts = []
    for start in range(0, len(clouds), step):
        with torch.inference_mode(False), torch.enable_grad():
            inputs = torch.tensor(clouds[start : start + step], requires_grad=True)
            filled = inputs[:, torch.arange(size) % inputs.shape[1]] if size else inputs
            try:
                logits = _MODULES[model](filled)
                if guided:
                    _guide(logits)
                seed = torch.from_numpy(from_logits(logits.detach().float().numpy()))
                parts.append(torch.autograd.grad(logits, inputs, seed.to(logits))[0].numpy())
            except RuntimeError as error:
                raise ModelError(f"the model gives no gradients: {error}") from error
    return np.concatenate(parts)


def _guide(logits: torch.Tensor) -> None:
    """Clip the gradient at each ReLU of this one graph, be it a module or a function call."""
    waiting: list[Any] = [logits.grad_fn]
    seen, relus = {None}, 0
    while waiting:
        if (node := waiting.pop()) in seen:
            continue
        seen.add(node)
        waiting += [parent for parent, _ in node.next_functions]
        if node.name().startswith("ReluBackward"):
            node.register_hook(lambda passed, _: (passed[0].clamp_min(0),))
            relus += 1
    if not relus:
        raise ModelError("guided_backprop needs a model with ReLUs; use saliency for this one")
