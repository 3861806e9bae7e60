"""Any other classifier behind the same seam: a torch module or a Python callable."""

from __future__ import annotations

import hashlib
import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Array
from ..errors import Lime3dError, ModelError
from .masks import Encoded, Masks, Network, Scorer
from .model import LEAST_PROBABILITY, Model
from .preprocessing import Preprocessing

if TYPE_CHECKING:
    from torch import nn

    from .torch_adapter import TorchAdapter

_BATCH_POINTS = 16_384


def wrap_model(
    classifier: Any,
    class_names: Sequence[str],
    *,
    up: str = "z_up",
    normalize: str = "center",
    points: int = 1024,
    fields: Sequence[str] = (),
    output: str = "logits",
    fixed_points: bool = False,
    channels_first: bool = False,
    batch: int | None = None,
    min_probability: float = 0.0,
    device: str = "cpu",
) -> Model:
    """Make a model of a classifier from preprocessed clouds (B, N, 3 + fields) to scores (B, K).

    `classifier` is a torch module, a function of numpy arrays, or has `predict_proba`.
    `output` is `logits` (log-probabilities too) or `probabilities`. With `fixed_points`, clouds
    are filled up to `points` by repeating points. `batch` limits B.
    """
    if output not in ("logits", "probabilities"):
        raise ModelError(f"output must be logits or probabilities, not {output!r}")
    if batch is not None and batch < 1:
        raise ModelError(f"batch must be 1 or more, not {batch}")
    listed = fields if isinstance(fields, str) else ",".join(fields)
    preprocessing = Preprocessing(up, normalize, points, listed)
    names = tuple(map(str, class_names))
    if hasattr(classifier, "predict_proba"):
        own = tuple(map(str, getattr(classifier, "classes_", ())))
        if own != names and set(own) == set(names):
            raise ModelError(f"class_names must be in the classifier's order: {', '.join(own)}")
        classifier, output = classifier.predict_proba, "probabilities"
    if not callable(classifier):
        raise ModelError(f"a {type(classifier).__name__} is not callable and has no predict_proba")
    module = None
    predict: Callable[[Array], Array]
    if "torch" in sys.modules and isinstance(classifier, sys.modules["torch"].nn.Module):
        from .torch_adapter import TorchAdapter

        module = TorchAdapter(classifier, channels_first, output == "probabilities", device)
        predict = module.predict
    elif device != "cpu":
        raise ModelError(f"device {device!r} applies to torch modules only")
    else:
        predict = _numpy_predict(classifier, channels_first, output == "probabilities")
    network = BlackBox(predict, len(names), points if fixed_points else None, batch, module)
    description = [names, asdict(preprocessing), output, fixed_points, min_probability]
    model_id = _identify(description, module, _probe(network, preprocessing, output))
    return Model(names, preprocessing, network, model_id, min_probability)


def _numpy_predict(
    function: Callable[[Array], Any], channels_first: bool, probabilities: bool
) -> Callable[[Array], Array]:
    def predict(clouds: Array) -> Array:
        scores = np.asarray(function(clouds.swapaxes(1, 2) if channels_first else clouds), float)
        return np.log(np.maximum(scores, LEAST_PROBABILITY)) if probabilities else scores

    return predict


def _probe(network: BlackBox, preprocessing: Preprocessing, output: str) -> Array:
    """Give the logits for a few fixed clouds, so that a mistake shows before the first object."""
    shape = (4, min(preprocessing.points, 128), 3 + len(preprocessing.field_names))
    probes = np.random.RandomState(0).uniform(-1, 1, shape) * np.c_[[0.2, 0.5, 1, 2]][..., None]
    logits = network.logits(list(probes.astype(np.float32)))
    if output == "logits" and logits.min() >= 0 and np.allclose(logits.sum(axis=1), 1, atol=1e-4):
        raise ModelError('the scores are probabilities; say output="probabilities"')
    if output == "probabilities" and not np.allclose(np.exp(logits).sum(axis=1), 1, atol=0.02):
        raise ModelError('the scores do not sum to 1; if they are logits, say output="logits"')
    return logits


def _identify(description: list[Any], module: nn.Module | None, answers: Array) -> str:
    """Hash a module's weights or, for other code, its answers."""
    digest = hashlib.sha256(json.dumps(description).encode())
    state = module.state_dict() if module is not None else {}
    for tensor in state.values():
        digest.update(tensor.cpu().double().numpy().tobytes())
    if not state:
        digest.update((answers.round(2) + 0.0).tobytes())
    return digest.hexdigest()


@dataclass(frozen=True)
class BlackBox(Network):
    """A classifier that is simply run on the remaining points of each sample."""

    predict: Callable[[Array], Array]
    classes: int
    fixed_points: int | None
    batch: int | None
    module: TorchAdapter | None

    def encode(self, inputs: Array) -> Encoded:
        """Hold the object; nothing is shared between its samples."""
        return _Held(self, inputs)

    def to_torch(self) -> nn.Module:
        """Give the wrapped module."""
        if self.module is None:
            raise ModelError("this model is not a torch module, so it has no gradients")
        return self.module

    def logits(self, clouds: Sequence[Array]) -> Array:
        """Score clouds of any sizes. Only equal sizes share a batch: padding changes results."""
        if size := self.fixed_points:
            clouds = [cloud[np.arange(size) % len(cloud)] for cloud in clouds]
        sizes = np.array([len(cloud) for cloud in clouds])
        logits = np.empty((len(clouds), self.classes), np.float32)
        for size in np.unique(sizes).tolist():
            alike = np.flatnonzero(sizes == size)
            step = self.batch or max(1, _BATCH_POINTS // size)
            for start in range(0, len(alike), step):
                rows = alike[start : start + step]
                logits[rows] = self._checked(np.stack([clouds[row] for row in rows]))
        return logits

    def _checked(self, clouds: Array) -> Array:
        try:
            scores = self.predict(clouds)
        except Lime3dError:
            raise
        except Exception as error:  # the user's code
            raise ModelError(f"the model failed on input {clouds.shape}: {error!r}") from error
        if scores.shape != (len(clouds), self.classes):
            raise ModelError(
                f"the model gave scores of shape {scores.shape} for input {clouds.shape}; "
                f"{self.classes} class names need {(len(clouds), self.classes)}"
            )
        if not np.isfinite(scores).all():
            raise ModelError(f"the model's scores are not finite for input {clouds.shape}")
        return scores


@dataclass(frozen=True)
class _Held:
    network: BlackBox
    inputs: Array

    @cached_property
    def logits(self) -> Array:
        return self.network.logits([self.inputs]).reshape(-1)

    def scorer(self, cluster_of_point: Array, clusters: int) -> Scorer:
        def score(masks: Masks) -> Array:
            return self.network.logits([self.inputs[keep[cluster_of_point]] for keep in masks.keep])

        return score
