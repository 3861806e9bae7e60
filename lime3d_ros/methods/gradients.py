"""Gradients of the explained score with respect to the points."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ..arrays import Array
from ..errors import ModelError
from ..extras import require
from ..model.pointnet import Layer, PointNet, Weights
from ..model.wrapping import BlackBox
from .scores import score_gradient
from .settings import ExplainSettings
from .subject import Subject


def gradients(
    subject: Subject, settings: ExplainSettings, clouds: Array | None = None, guided: bool = False
) -> Array:
    """Give the gradients (B, N, 3) at inputs (B, N, 3 + fields), or else at the object's own.

    `guided` lets only positive gradients pass back through each ReLU.
    """
    network = subject.model.network
    from_logits = partial(score_gradient, target=subject.target(settings), score=settings.score)
    known = None
    if clouds is None:
        clouds, known = subject.prepared.inputs[None], getattr(subject.encoded, "features", None)
    if isinstance(network, PointNet):
        features = map(network.point_features, clouds) if known is None else [known]
        found = np.array(
            [
                _through_pointnet(network.weights, *pair, from_logits, guided)
                for pair in zip(clouds, features, strict=True)
            ]
        )
    elif isinstance(network, BlackBox) and network.module is None:
        raise ModelError(
            f"{settings.method} needs gradients, and this model is not a torch module; "
            "lime, kernel_shap, occlusion and anchors work with any model"
        )
    else:
        require("torch", f"{settings.method} on this model")
        from .torch_gradients import through_torch

        found = through_torch(subject.model, clouds, from_logits, guided)
    if not np.isfinite(found).all():
        raise ModelError("the model's gradients are not finite for this object")
    return found[..., :3].astype(np.float64)


def _through_pointnet(
    weights: Weights,
    inputs: Array,
    features: Array,
    from_logits: Callable[[Array], Array],
    guided: bool,
) -> Array:
    """Backpropagate through the critical points alone.

    Exact: the maximum passes each channel's gradient to the one point that attains it.
    """
    critical, owner = np.unique(_first_maxima(features), return_inverse=True)
    channels = np.arange(len(owner))
    outputs, point_active = _forward(weights.point, inputs[critical])
    pooled = outputs[owner, channels][None]
    logits, head_active = _forward(
        weights.head, np.maximum(pooled, 0) if weights.pooled_relu else pooled
    )
    gradient = _backward(weights.head, head_active, from_logits(logits).astype("f4"), guided)
    spread = np.zeros_like(outputs)
    spread[owner, channels] = (
        _gate(gradient, pooled > 0, guided) if weights.pooled_relu else gradient
    )
    result = np.zeros_like(inputs)
    result[critical] = _backward(weights.point, point_active, spread, guided)
    return result


def _first_maxima(features: Array) -> Array:
    """Give `features.argmax(axis=0)`, without the transposed copy that makes it slow."""
    rows, channels = np.divmod(np.flatnonzero(features == features.max(axis=0)), features.shape[1])
    first = np.full(features.shape[1], len(features) - 1)
    np.minimum.at(first, channels, rows)
    return first


def _forward(layers: Sequence[Layer], rows: Array) -> tuple[Array, list[Array]]:
    """Run layers with ReLUs between them. Also say where each ReLU was active."""
    active = []
    for layer in layers[:-1]:
        rows = np.maximum(rows @ layer.weight + layer.bias, 0)
        active.append(rows > 0)
    return rows @ layers[-1].weight + layers[-1].bias, active


def _backward(layers: Sequence[Layer], active: list[Array], gradient: Array, guided: bool) -> Array:
    for layer, passed in zip(layers[:0:-1], active[::-1], strict=True):
        gradient = _gate(gradient @ layer.weight.T, passed, guided)
    return gradient @ layers[0].weight.T


def _gate(gradient: Array, active: Array, guided: bool) -> Array:
    return (np.maximum(gradient, 0) if guided else gradient) * active
