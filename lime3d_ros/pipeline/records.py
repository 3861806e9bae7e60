"""An object's result as plain values: the fields of the Explanation message and of JSON output."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from ..methods.settings import ExplainSettings
from .labelling import LabelledFrame
from .outcome import Outcome

_OWN_FIELDS = ("method", "score", "target", "clusters", "samples", "seed")


def object_record(frame: LabelledFrame, index: int, outcome: Outcome) -> dict[str, Any]:
    """Describe one object. One that was not explained has only its label and verdict."""
    record: dict[str, Any] = {
        "segment_id": frame.segments.ids.item(index),
        "class_name": frame.class_names[index],
        "probability": frame.probabilities.item(index),
        "verdict": outcome.verdict,
        "samples": 0,
    }
    if (explanation := outcome.explanation) is None:
        return record
    return record | {
        "method": explanation.method,
        "score": explanation.settings.score,
        "target": explanation.class_name,
        "clusters": explanation.clusters,
        "samples": explanation.samples,
        "seed": explanation.seed,
        "options": _options(explanation.settings),
        "weights": explanation.weights,
        "standard_errors": explanation.standard_errors,
        "intercept": explanation.intercept,
        "r2": explanation.r2,
        "centres": explanation.partition.centres,
        "details": dict(explanation.details),
    }


@lru_cache(maxsize=16)
def _options(settings: ExplainSettings) -> dict[str, Any]:
    return {name: value for name, value in vars(settings).items() if name not in _OWN_FIELDS}


def recorded_settings(message: Any) -> ExplainSettings:
    """Give the settings that compute an Explanation message again, live or from a bag."""
    own = {name: getattr(message, name) for name in _OWN_FIELDS}
    return ExplainSettings.exactly({**json.loads(message.options), **own})


def jsonable(value: Any) -> Any:
    """Convert arrays to lists and, as JSON has neither, NaN and infinity to null."""
    if isinstance(value, np.ndarray):
        return value.tolist() if np.isfinite(value).all() else jsonable(value.tolist())
    if isinstance(value, Mapping):
        return {key: jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value
