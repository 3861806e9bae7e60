"""Letting long work run in another thread, in the gaps between live frames."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ..arrays import Array
from ..errors import Lime3dError
from ..model.masks import Masks, Scorer

_SLICE_S = 0.002


class Pacer:
    """Cuts scoring into slices of about 2 ms, none of which starts during a live frame."""

    def __init__(self) -> None:
        self._idle, self._slice = threading.Event(), threading.Lock()
        self._idle.set()
        self._cancelled = False

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep the paced work waiting, once its present slice ends."""
        self._idle.clear()
        try:
            with self._slice:
                yield
        finally:
            self._idle.set()

    def wait(self) -> None:
        """Wait for a gap between live frames."""
        self._idle.wait()
        if self._cancelled:
            raise Lime3dError("the explainer is stopping")

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait for a gap, and run one slice in it."""
        self.wait()
        with self._slice:
            yield

    def cancel(self) -> None:
        """Make the paced work raise at its next slice."""
        self._cancelled = True
        self._idle.set()

    def __call__(self, scorer: Scorer) -> Scorer:
        """Wrap a scorer."""
        size, least_s = 1, math.inf

        def score(masks: Masks) -> Array:
            nonlocal size, least_s
            parts, done = [], 0
            while done < len(masks):
                part = masks if size >= len(masks) and not done else Masks(masks.keep[done:][:size])
                with self.turn():
                    started = time.monotonic()
                    parts.append(scorer(part))
                    seconds = time.monotonic() - started
                # Where a call's fixed cost is high, smaller slices would be no shorter.
                done, least_s = done + len(part), min(least_s, seconds)
                scale = min(max(_SLICE_S, 1.5 * least_s) / seconds, 8)
                size = max(1, round(len(part) * scale), size * (scale > 1))
            return np.concatenate(parts)

        return score
