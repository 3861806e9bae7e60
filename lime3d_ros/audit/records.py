"""The lines of objects.jsonl."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..arrays import Array
from ..pipeline.labelling import LabelledFrame
from ..pipeline.outcome import Outcome
from ..pipeline.records import jsonable, object_record

VERSION = 1
Record = dict[str, Any]
_LABEL_FIELDS = ("segment_id", "class_name", "probability", "verdict")
_DIGITS = 6
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def describe(frame: LabelledFrame, index: int) -> Record:
    """Give an object's label and box."""
    return {
        "segment_id": frame.segments.ids.item(index),
        "class_name": frame.class_names[index],
        "probability": frame.probabilities.item(index),
        "point_count": frame.segments.counts.item(index),
        "centre": frame.boxes.centres[index].round(3).tolist(),
        "size": [round(side, 3) for side in frame.boxes.sizes[index].tolist()],
        "yaw": round(frame.boxes.yaws.item(index), 4),
    }


def explanations_text(
    frame: LabelledFrame, index: int, outcome: Outcome, further: Mapping[str, Outcome]
) -> str:
    """Give an object's explanations as JSON text. Most of a line is this, so workers write it."""
    fields = _explanation(frame, index, outcome)
    for name, other in further.items():
        fields[name] = {"verdict": other.verdict} | _explanation(frame, index, other)
    return _encode(fields)


def line(record: Record, explanations: str) -> bytes:
    """Join a record and its `explanations_text`."""
    return f"{_encode(record)[:-1]},{explanations[1:]}\n".encode()


def _explanation(frame: LabelledFrame, index: int, outcome: Outcome) -> Record:
    record = object_record(frame, index, outcome)
    if explanation := outcome.explanation:
        # Full precision would make the file three times as large.
        largest = float(np.abs(explanation.weights).max())
        decimals = _DIGITS - math.ceil(math.log10(max(largest, 1e-12)))
        record["weights"] = _rounded(explanation.weights, decimals)
        record["standard_errors"] = _rounded(explanation.standard_errors, decimals)
        record["centres"] = _rounded(explanation.partition.centres, 3)
    plain = ((name, value) for name, value in record.items() if name not in _LABEL_FIELDS)
    return {name: value if name == "options" else jsonable(value) for name, value in plain}


def _rounded(values: Array, decimals: int) -> Array:
    return values.astype(np.float64, copy=False).round(decimals)
