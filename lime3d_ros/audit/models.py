"""A model that can be sent to another process or machine."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..errors import ModelError
from ..model.loading import load_model
from ..model.model import Model


@dataclass(frozen=True)
class PortableModel:
    """A model with the name it was loaded by. Weights travel; a user's code is loaded again."""

    model: Model
    name: str
    device: str

    @classmethod
    def load(cls, name: str, device: str = "cpu", model_id: str = "") -> PortableModel:
        """Load a model, which must be `model_id` if that is given."""
        model = load_model(name, device)
        if model_id and model.model_id != model_id:
            raise ModelError(f"on a worker, {name} is model {model.model_id}, not {model_id}")
        return cls(model, name, device)

    def __reduce__(self) -> tuple[Any, ...]:
        if self.name.startswith(("python:", "exported:")):
            return PortableModel.load, (self.name, self.device, self.model.model_id)
        return PortableModel, (self.model, self.name, self.device)
