"""The model file: a zip of float32 arrays and one JSON description, with no pickle."""

from __future__ import annotations

import hashlib
import json
import os
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import ModelError
from ..writing import replacing
from .model import Model
from .pointnet import Layer, Weights
from .preprocessing import Preprocessing
from .tnet import build_network

FORMAT = "lime3d-model"
VERSION = 1
MAX_BYTES = 512 * 2**20
_TNETS = ("input_tnet", "feature_tnet")
_IMPORT_HINT = "convert a torch checkpoint with `lime3d import-model`"


def pointnet_model(
    weights: Weights,
    class_names: Sequence[str],
    preprocessing: Preprocessing,
    min_probability: float = 0.0,
) -> Model:
    """Check that the parts fit together, and make a model whose id is their hash."""
    inputs = 3 + len(preprocessing.field_names)
    if (outputs := _check_shapes(weights, inputs)) != len(class_names):
        raise ModelError(f"the network has {outputs} outputs, but {len(class_names)} class names")
    digest = hashlib.sha256(
        json.dumps(_describe(weights, class_names, preprocessing, min_probability)).encode()
    )
    for name, array in _arrays(weights):
        digest.update(f"{name}{array.shape}".encode() + array.tobytes())
    network = build_network(weights)
    return Model(tuple(class_names), preprocessing, network, digest.hexdigest(), min_probability)


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a PointNet model. The file appears whole or not at all."""
    weights: Weights | None = getattr(model.network, "weights", None)
    if weights is None:
        raise ModelError("only a PointNet can be saved as a model file")
    description = {
        "format": FORMAT,
        "version": VERSION,
        "sha256": model.model_id,
        **_describe(weights, model.class_names, model.preprocessing, model.min_probability),
    }
    arrays: dict[str, Any] = dict(_arrays(weights))
    arrays["description"] = np.frombuffer(json.dumps(description).encode(), np.uint8)
    with replacing(Path(path)) as partial, partial.open("wb") as file:
        np.savez(file, **arrays)


def read_model(path: Path) -> Model:
    """Read and verify a model file."""
    try:
        return _read(path)
    except OSError as error:
        raise ModelError(f"model {path}: {error.strerror or error}") from error
    except ModelError as error:
        raise ModelError(f"model {path}: {error}") from error
    except Exception as error:  # zipfile, zlib, numpy and json each raise several types
        raise ModelError(
            f"model {path}: damaged or not a model file ({error}); {_IMPORT_HINT}"
        ) from error


def _read(path: Path) -> Model:
    with zipfile.ZipFile(path) as archive:
        if "description.npy" not in archive.namelist():
            raise ModelError(f"not a model file; {_IMPORT_HINT}")
        if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
            raise ModelError(f"larger than the limit of {MAX_BYTES >> 20} MiB")
    with np.load(path, allow_pickle=False) as file:
        arrays = dict(file)
    description = json.loads(arrays.pop("description").tobytes())
    if (description["format"], description["version"]) != (FORMAT, VERSION):
        raise ModelError(
            f"format {description['format']} version {description['version']}; "
            f"this release reads {FORMAT} up to version {VERSION}"
        )
    if any(array.dtype != "<f4" for array in arrays.values()):
        raise ModelError("damaged: its weights are not float32")
    model = pointnet_model(
        _weights(arrays, description["network"]),
        description["class_names"],
        Preprocessing.exactly(description["preprocessing"]),
        description["min_probability"],
    )
    if model.model_id != description["sha256"]:
        raise ModelError("damaged: its content does not match its hash")
    return model


def _describe(
    weights: Weights, names: Sequence[str], preprocessing: Preprocessing, min_probability: float
) -> dict[str, Any]:
    return {
        "class_names": list(names),
        "preprocessing": asdict(preprocessing),
        "min_probability": float(min_probability),
        "network": _layout(weights),
    }


def _layout(weights: Weights) -> dict[str, Any]:
    tnets = {name: _layout(tnet) for name in _TNETS if (tnet := getattr(weights, name))}
    depths = {"point": len(weights.point), "head": len(weights.head)}
    return {**depths, "pooled_relu": weights.pooled_relu, **tnets}


def _arrays(weights: Weights, prefix: str = "") -> Iterator[tuple[str, Array]]:
    for part in ("point", "head"):
        for index, layer in enumerate(getattr(weights, part)):
            yield f"{prefix}{part}.{index}.weight", np.ascontiguousarray(layer.weight, "<f4")
            yield f"{prefix}{part}.{index}.bias", np.ascontiguousarray(layer.bias, "<f4")
    for name in _TNETS:
        if tnet := getattr(weights, name):
            yield from _arrays(tnet, f"{name}.")


def _weights(arrays: dict[str, Array], layout: dict[str, Any], prefix: str = "") -> Weights:
    def layers(part: str) -> list[Layer]:
        names = (f"{prefix}{part}.{index}" for index in range(layout[part]))
        return [Layer(arrays[f"{name}.weight"], arrays[f"{name}.bias"]) for name in names]

    tnets = {name: _weights(arrays, layout[name], f"{name}.") for name in _TNETS if name in layout}
    return Weights(layers("point"), layers("head"), layout["pooled_relu"], **tnets)


def _check_shapes(weights: Weights, width: int) -> int:
    """Follow an input of `width` channels through the network, and give the output's width."""
    if not weights.point or not weights.head:
        raise ModelError("a PointNet needs layers both before and after its maximum")
    for tnet, seen, side in (
        (weights.input_tnet, width, 3),
        (weights.feature_tnet, len(weights.point[0].bias), len(weights.point[0].bias)),
    ):
        if tnet and _check_shapes(tnet, seen) != side * side:
            raise ModelError(f"a T-Net does not give a {side} x {side} matrix")
    for layer in (*weights.point, *weights.head):
        if layer.bias.ndim != 1 or layer.weight.shape != (width, len(layer.bias)):
            raise ModelError(f"a layer of shape {layer.weight.shape} is given {width} channels")
        if not (np.isfinite(layer.weight).all() and np.isfinite(layer.bias).all()):
            raise ModelError("the weights are not all finite")
        width = len(layer.bias)
    return width
