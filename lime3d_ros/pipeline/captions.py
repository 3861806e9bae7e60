"""The texts that float over the overlay: one per object, and the key to the colours."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..clouds.axes import from_z_up, to_z_up
from ..methods.explanation import RELIABLE
from ..model.model import UNKNOWN
from .labelling import LabelledFrame
from .outcome import Outcome
from .overlay import AGAINST, FOR, NEUTRAL, NOT_EXPLAINED

MAX_CAPTIONS = 120  # more cannot be read, and each costs the budget time
SPACE_WIDTH = 0.3  # of the text's height: a text marker's scale.x
_TRUSTED, _DOUBTFUL, _QUIET = 0xFFFFFF, 0xFFC83C, 0xAAAAAA
_KEY = (
    ("red: for the class", FOR),
    ("white: no effect", NEUTRAL),
    ("blue: against the class", AGAINST),
    ("dim: within the noise", 0x8C8A84),
    ("green: not explained", NOT_EXPLAINED),
)


class Caption(NamedTuple):
    """One text marker. Its `namespace` is `objects`, `unknown` or `key`."""

    namespace: str
    text: str
    position: list[float]
    height_m: float
    rgb: int

    @property
    def colour(self) -> list[float]:
        """Give red, green and blue from 0 to 1."""
        return [byte / 255 for byte in self.rgb.to_bytes(3, "big")]


def captions(frame: LabelledFrame, outcomes: Sequence[Outcome]) -> list[Caption]:
    """Write class, probability and verdict over each object, and the key at the sensor."""
    if not len(frame):
        return []
    centres = to_z_up(frame.boxes.centres, frame.up)
    tops = from_z_up(centres + np.outer(frame.boxes.sizes[:, 2] / 2 + 0.6, [0, 0, 1]), frame.up)
    order = sorted(
        range(len(frame)),
        key=lambda i: (frame.class_names[i] == UNKNOWN, outcomes[i].explanation is None),
    )
    result = _key(centres, frame.up)
    for index in order[: MAX_CAPTIONS - len(result)]:
        name, outcome = frame.class_names[index], outcomes[index]
        title = f"{name} {frame.probabilities[index]:.2f}"
        verdict = outcome.verdict.replace("_", " ")
        if outcome.explanation and outcome.explanation.class_name != name:
            verdict = f"as {outcome.explanation.class_name}: {verdict}"
        text, position = f"{_drawable(title)}\n{_drawable(verdict)}", tops[index].tolist()
        if name == UNKNOWN:
            result.append(Caption("unknown", text, position, 0.22, _QUIET))
        else:
            rgb = _TRUSTED if outcome.verdict == RELIABLE else _DOUBTFUL
            result.append(Caption("objects", text, position, 0.42, rgb))
    return result


def _key(centres: Array, up: str) -> list[Caption]:
    in_sensor_frame = np.linalg.norm(centres, axis=1).min() < 200
    anchor = np.zeros(3) if in_sensor_frame else centres.mean(axis=0)
    # Down and back from the sensor, where the robot hides the ground and no object stands.
    lines = from_z_up(anchor + np.outer(np.arange(len(_KEY)), [-0.5, 0, -0.36]), up).tolist()
    return [
        Caption("key", text, at, 0.36, rgb) for (text, rgb), at in zip(_KEY, lines, strict=True)
    ]


@lru_cache(maxsize=4096)
def _drawable(text: str) -> str:
    """Keep to ASCII, as RViz draws anything else blank."""
    letters = [c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c)]
    return "".join(letter if " " <= letter <= "~" else "?" for letter in letters)
