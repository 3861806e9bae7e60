"""Turning a torch PointNet checkpoint into a model."""

from __future__ import annotations

import importlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import ModelError
from ..extras import require
from .file import MAX_BYTES, pointnet_model
from .model import Model
from .pointnet import Layer, Weights
from .preprocessing import NORMALS, Preprocessing

State = Mapping[str, "Array"]
_WRAPPERS = ("model_state_dict", "state_dict", "model")
_BATCH_NORM_EPSILON = 1e-5
_TOO_LARGE = f"larger than the limit of {MAX_BYTES >> 20} MiB"


def import_checkpoint(
    path: Path, class_names: Sequence[str], preprocessing: Preprocessing
) -> Model:
    """Read a checkpoint without running any code in it."""
    try:
        weights = weights_from_state(_load_state(path))
        channels = len(weights.point[0].weight)
        if channels != 3 + len(preprocessing.field_names):
            hint = ",".join(NORMALS) if channels == 6 else "NAME,..."
            raise ModelError(
                f"the network takes {channels} values per point"
                f"{' (it was trained with normals)' if channels == 6 else ''}, not "
                f"{3 + len(preprocessing.field_names)}; if your clouds have them, "
                f"name those after x, y, z with --fields {hint}"
            )
        return pointnet_model(weights, class_names, preprocessing)
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from error


def weights_from_state(state: State) -> Weights:
    """Recognise the layout of a state dict, and fold its batch norms into the layers."""
    try:
        if "feat.conv1.weight" in state:  # yanx27 and fxia22
            return Weights(
                _layers(state, "feat.conv", "feat.bn"),
                _layers(state, "fc", "bn"),
                pooled_relu=False,
                input_tnet=_tnet(state, "feat.stn."),
                feature_tnet=_tnet(state, "feat.fstn."),
            )
        if "feature_model.conv1.weight" in state:  # learning3d
            point = _layers(state, "feature_model.conv", "feature_model.bn")
            return Weights(point, _layers(state, "linear", "bn"))
    except (KeyError, ValueError, TypeError) as error:
        raise ModelError(f"an incomplete or altered PointNet checkpoint ({error})") from error
    kind = "PointNet++" if any(key.startswith("sa1.") for key in state) else "an unknown layout"
    raise ModelError(
        f"this is {kind}, not a PointNet of yanx27, fxia22 or learning3d; "
        "use it through wrap_model or an exported program (docs/own-model.md)"
    )


def fold(weight: Array, bias: Array, state: State, norm: str) -> Layer:
    """Make a layer of a torch weight (out, in) and the batch norm `norm`, if the state has it."""
    weight, bias = weight.reshape(len(weight), -1).T.astype(np.float64), bias.astype(np.float64)
    if f"{norm}.weight" in state or f"{norm}.running_var" in state:
        scale = state[f"{norm}.weight"] / np.sqrt(
            state[f"{norm}.running_var"] + _BATCH_NORM_EPSILON
        )
        weight = weight * scale
        bias = (bias - state[f"{norm}.running_mean"]) * scale + state[f"{norm}.bias"]
    return Layer(weight.astype(np.float32), bias.astype(np.float32))


def add_identity(tnet: Weights) -> Weights:
    """Move a T-Net's `+ identity` into its last bias."""
    last = tnet.head[-1]
    identity = np.eye(round(len(last.bias) ** 0.5), dtype=np.float32).reshape(-1)
    return replace(tnet, head=[*tnet.head[:-1], Layer(last.weight, last.bias + identity)])


def _layers(state: State, layer: str, norm: str, norm_offset: int = 0) -> list[Layer]:
    depth = sum(bool(re.fullmatch(rf"{re.escape(layer)}\d+\.weight", key)) for key in state)
    return [
        fold(
            state[f"{layer}{i}.weight"],
            state[f"{layer}{i}.bias"],
            state,
            f"{norm}{i + norm_offset}",
        )
        for i in range(1, max(depth, 1) + 1)
    ]


def _tnet(state: State, prefix: str) -> Weights | None:
    if f"{prefix}conv1.weight" not in state:
        return None
    point = _layers(state, f"{prefix}conv", f"{prefix}bn")
    return add_identity(Weights(point, _layers(state, f"{prefix}fc", f"{prefix}bn", len(point))))


def _load_state(path: Path) -> State:
    torch = require("torch", "Importing a checkpoint")
    if not path.is_file():
        raise ModelError("no such file")
    if path.stat().st_size > MAX_BYTES:
        raise ModelError(_TOO_LARGE)
    try:
        with torch.serialization.safe_globals(_numpy_scalars()):
            content = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # torch raises many types for damaged files
        if found := re.search(r"GLOBAL (\S+)", str(error)):
            raise ModelError(
                f"cannot be loaded safely: it holds a {found[1]}; "
                "save the network's state_dict() instead"
            ) from error
        raise ModelError(
            f"damaged, or not a state dict saved by torch.save ({type(error).__name__})"
        ) from error
    if not isinstance(content, Mapping):
        raise ModelError(f"holds a {type(content).__name__}, not a state dict")
    content = next((content[k] for k in _WRAPPERS if isinstance(content.get(k), Mapping)), content)
    tensors = {str(key): value for key, value in content.items() if torch.is_tensor(value)}
    # A tensor that repeats one stored value can be far larger than its file.
    if sum(tensor.numel() for tensor in tensors.values()) * 4 > MAX_BYTES:
        raise ModelError(_TOO_LARGE)
    try:
        return {
            key.removeprefix("module."): tensor.detach().double().numpy()
            for key, tensor in tensors.items()
        }
    except (TypeError, RuntimeError) as error:
        raise ModelError("its weights are not all plain, dense tensors") from error


def _numpy_scalars() -> list[Any]:
    """List what unpickling a plain numpy number needs, under numpy 1's and numpy 2's names."""
    core = "numpy._core" if int(np.__version__.split(".")[0]) >= 2 else "numpy.core"
    scalar = importlib.import_module(f"{core}.multiarray").scalar
    return [
        (scalar, "numpy.core.multiarray.scalar"),
        (scalar, "numpy._core.multiarray.scalar"),
        np.dtype,
        *(type(np.dtype(code)) for code in ("f4", "f8", "i4", "i8")),
    ]
