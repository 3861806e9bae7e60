"""The progress bar."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar

from ..extras import require

T = TypeVar("T")


def metered(frames: Iterable[T], expected: int, done: int = 0) -> Iterable[T]:
    """Show a bar while the frames pass, if the error stream is a terminal."""
    bar = require("tqdm", "A progress bar").tqdm
    return bar(frames, total=expected or None, initial=done, unit=" frames", disable=None)
