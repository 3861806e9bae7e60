"""A model without its training. An explanation that stays the same says nothing of the model."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..model.model import Model
from ..model.pointnet import Layer, Weights
from ..model.tnet import build_network
from ..model.wrapping import BlackBox


def randomised(model: Model, seed: int = 0) -> Model | None:
    """Shuffle each layer's weights, which keeps their scale. None if the model shows no weights."""
    stream, network = np.random.RandomState(seed), model.network
    if (weights := getattr(network, "weights", None)) is not None:
        network = build_network(_shuffled_pointnet(weights, stream))
    elif isinstance(network, BlackBox) and network.module is not None:
        module = network.module.on(str(network.module.device))
        for parameter in module.parameters():
            order = _shuffled(np.arange(parameter.numel()), stream)
            parameter.data = parameter.data.flatten()[order].reshape(parameter.shape)
        network = replace(network, predict=module.predict, module=module)
    else:
        return None
    return replace(model, network=network, model_id=f"randomised {model.model_id}")


def _shuffled_pointnet(weights: Weights, stream: np.random.RandomState) -> Weights:
    point, head = (
        [Layer(_shuffled(one.weight, stream), _shuffled(one.bias, stream)) for one in layers]
        for layers in (weights.point, weights.head)
    )
    input_tnet, feature_tnet = (
        tnet and _shuffled_pointnet(tnet, stream)
        for tnet in (weights.input_tnet, weights.feature_tnet)
    )
    return Weights(point, head, weights.pooled_relu, input_tnet, feature_tnet)


def _shuffled(values: Array, stream: np.random.RandomState) -> Array:
    return stream.permutation(values.ravel()).reshape(values.shape)
