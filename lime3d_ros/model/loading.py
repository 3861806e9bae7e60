"""Finding the model that a setting names."""

from __future__ import annotations

import importlib
import json
import os
import runpy
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import Lime3dError, ModelError
from ..extras import require
from ..settings import Settings, setting
from .file import read_model
from .model import Model
from .wrapping import BlackBox, wrap_model

SHIPPED = Path(__file__).with_name("street.npz")


@dataclass(frozen=True)
class ModelSettings(Settings):
    """Which model to run."""

    model: str = setting(
        "",
        "A model file; empty for the shipped one. exported:FILE.pt2 and python:MODULE:FUNCTION "
        "run your own code.",
    )
    device: str = setting("cpu", "Where torch-backed models run, such as cpu or cuda.")


def load_model(path: str | os.PathLike[str] | None = None, device: str = "cpu") -> Model:
    """Load the shipped model, a model file, `exported:FILE.pt2` or `python:MODULE:FUNCTION`.

    Only those two prefixes run code, and only in a string: a `Path` is always a model file.
    """
    if isinstance(path, str) and path.startswith("python:"):
        model = _from_factory(path.removeprefix("python:"))
    elif isinstance(path, str) and path.startswith("exported:"):
        return _from_exported(Path(path.removeprefix("exported:")).expanduser(), device)
    elif path and Path(path).suffix == ".pt2":
        raise ModelError(
            f"an exported program can run code; to allow that, name it exported:{path}"
        )
    else:
        model = read_model(Path(path).expanduser() if path else SHIPPED)
    return model if device == "cpu" else _on_device(model, device)


def _from_factory(name: str) -> Model:
    source, _, function = name.rpartition(":")
    if not source:
        raise ModelError(f"model python:{name} names no function, as python:{name}:build would")
    try:
        if source.endswith(".py"):
            model = runpy.run_path(os.path.expanduser(source))[function]()
        else:
            model = getattr(importlib.import_module(source), function)()
    except Lime3dError:
        raise
    except Exception as error:  # the user's code
        raise ModelError(
            f"model python:{name} (MODULE:FUNCTION or FILE.py:FUNCTION) failed: {error!r}"
        ) from error
    if not isinstance(model, Model):
        raise ModelError(
            f"model python:{name} returned a {type(model).__name__}; return wrap_model(...)"
        )
    return model


def _from_exported(path: Path, device: str) -> Model:
    torch = require("torch", "Running an exported program")
    from torch.export.passes import move_to_device_pass

    from .torch_adapter import torch_device

    target = torch_device(device)
    description = path.with_suffix(".json")
    try:
        options = json.loads(description.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise ModelError(
            f"{description} must hold wrap_model's arguments, such as class_names: {error}"
        ) from error
    try:
        with path.open("rb") as file:
            # Unlike Module.to, this also moves the tensors that the graph itself creates.
            program = move_to_device_pass(torch.export.load(file), target)
        inputs = {node.name: node for node in program.graph.nodes}
        batch, *sides = inputs[program.graph_signature.user_inputs[0]].meta["val"].shape
        size = sides[1] if options.get("channels_first") else sides[0]
        # Sizes that were not exported as dynamic are plain integers.
        fixed = {"points": size, "fixed_points": True} if isinstance(size, int) else {}
        if isinstance(batch, int) and batch != 1:
            raise ModelError(f"its batch size is fixed at {batch}; export it dynamic, or as 1")
        single = {"batch": 1} if isinstance(batch, int) else {}
        return wrap_model(program.module(), **{**options, **fixed, **single, "device": device})
    except Exception as error:  # torch raises many types for damaged files
        raise ModelError(f"model exported:{path}: {error}") from error


def _on_device(model: Model, device: str) -> Model:
    """Move a torch-backed model. A model file stays on numpy's engine, which needs no GPU."""
    network = model.network
    if not isinstance(network, BlackBox) or network.module is None:
        raise ModelError(f"device {device!r} applies to torch modules and exported programs only")
    moved = network.module.on(device)
    return replace(model, network=replace(network, predict=moved.predict, module=moved))
