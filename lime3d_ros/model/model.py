"""A classifier with its class names and preprocessing."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Array
from ..errors import ModelError, SettingsError
from .masks import Network
from .preprocessing import Preprocessing

if TYPE_CHECKING:
    from torch import nn

UNKNOWN = "unknown"
LEAST_PROBABILITY = 1e-6  # forests and nearest neighbours say exactly 0, whose log is infinite


@dataclass(frozen=True)
class Classification:
    """A label, its probability, and `probabilities` (K,) in the order of `class_names`."""

    class_name: str
    probability: float
    probabilities: Array = field(repr=False)


@dataclass(frozen=True, eq=False)
class Model:
    """A point cloud classifier. `load_model` and `wrap_model` make one.

    An object is `unknown` if that class wins, or if no class reaches `min_probability`.
    """

    class_names: tuple[str, ...]
    preprocessing: Preprocessing
    network: Network = field(repr=False)
    model_id: str
    min_probability: float = 0.0

    def __post_init__(self) -> None:
        names = self.class_names
        if len(names) < 2 or not all(isinstance(name, str) and name for name in names):
            raise ModelError(f"a model needs two or more class names, not {list(names)}")
        if len(set(names)) < len(names):
            raise ModelError(f"class {max(names, key=names.count)!r} is named twice")
        if not 0 <= self.min_probability < 1:
            raise ModelError(f"min_probability must be from 0 to 1, not {self.min_probability}")

    @property
    def fields(self) -> tuple[str, ...]:
        """Name the per-point fields that the model needs after x, y, z."""
        return self.preprocessing.field_names

    def classify(self, points: Array, up: str = "z_up") -> Classification:
        """Label one object, (N, 3 + fields) in metres."""
        return self.decide(
            self.network.encode(self.preprocessing.prepare(points, up).inputs).logits
        )

    def decide(self, logits: Array) -> Classification:
        """Turn logits (K,) into a label."""
        probabilities = np.exp(logits - logits.max(), dtype=np.float64)
        probabilities /= probabilities.sum()
        best = int(probabilities.argmax())
        probability = float(probabilities[best])
        if not probability > 0:
            raise ModelError("the model's scores are not finite for this object")
        if probability >= self.min_probability or self.class_names[best] == UNKNOWN:
            return Classification(self.class_names[best], probability, probabilities)
        return Classification(UNKNOWN, 1 - probability, probabilities)

    def best_class(self, logits: Array) -> int:
        """Give the index of the likeliest class other than `unknown`."""
        first, second = np.argsort(-logits, kind="stable")[:2].tolist()
        return int(second if self.class_names[first] == UNKNOWN else first)

    def class_index(self, name: str) -> int:
        """Look up a class."""
        if name not in self.class_names:
            raise SettingsError(
                f"the model has no class {name!r}; it has: {', '.join(self.class_names)}"
            )
        return self.class_names.index(name)

    def to_torch(self) -> nn.Module:
        """Give a module from preprocessed points (B, N, 3 + fields) to logits (B, K)."""
        return self.network.to_torch()
