"""Drawing an explained frame with Pillow."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import Array
from ...extras import require
from ...pipeline.labelling import LabelledFrame
from ...pipeline.outcome import Outcome
from ...pipeline.overlay import AGAINST, FOR, NEUTRAL, NOT_EXPLAINED, channels
from ...writing import replacing
from .scene import BACKGROUND, SCAN_GREY, Scene, Viewpoint

_FINE = 2  # drawn this many times larger and then reduced, for smooth edges
_DISTANCE = 3.2  # of the camera, in the viewpoint's radii
_MOST_CAPTIONS = 24
_TEXT, _QUIET, _PLATE = (235, 238, 243), (150, 158, 172), (14, 17, 23, 215)


def save_picture(
    path: Path,
    frame: LabelledFrame,
    outcomes: Sequence[Outcome],
    scan: Array | None = None,
    size: tuple[int, int] = (1600, 900),
    title: str = "",
    viewpoint: Viewpoint | None = None,
) -> None:
    """Write a PNG of the overlay with captions and a colour key, over a grey `scan` (N, 3)."""
    pillow = require("PIL.Image", "Drawing a picture")
    scene, (width, height) = Scene.of(frame, outcomes, scan), (side * _FINE for side in size)
    viewpoint = viewpoint or scene.viewpoint
    pixels = np.empty((height, width, 3), np.uint8)
    pixels[:] = channels(BACKGROUND)
    street = len(frame) > 1
    dot = height / 520 if street else height / np.clip(8 * len(scene.points) ** 0.45, 70, 400)
    _splat(pixels, scene.scan, np.full(len(scene.scan), SCAN_GREY), viewpoint, height / 1100)
    _splat(pixels, scene.points, scene.rgb, viewpoint, dot)
    image = pillow.fromarray(pixels)
    lettering = _Lettering(image)
    lettering.key(any(outcome.explanation is None for outcome in outcomes))
    if street:
        lettering.title(title)
        lettering.captions(scene, viewpoint)
    else:
        lettering.title("   ".join([title, *(c.text.replace("\n", ", ") for c in scene.captions)]))
    with replacing(path) as partial:
        image.reduce(_FINE).save(partial, "PNG")


def _project(points: Array, viewpoint: Viewpoint, width: int, height: int) -> Array:
    """Give rows (3, N): the pixel's column and row, and the magnification, 0 behind the camera."""
    right, up, near = viewpoint.axes @ (points - viewpoint.target).T / viewpoint.radius_m
    scale = np.where(near < 0.8 * _DISTANCE, _DISTANCE / np.maximum(_DISTANCE - near, 0.1), 0)
    reach = scale * min(width, height) * 0.44
    return np.array([width / 2 + right * reach, height / 2 - up * reach, scale])


def _splat(pixels: Array, points: Array, rgb: Array, viewpoint: Viewpoint, radius: float) -> None:
    """Draw discs, with the nearest on top."""
    height, width, _ = pixels.shape
    x, y, scale = _project(points, viewpoint, width, height)
    edge = int(2 * radius) + 1
    seen = (scale > 0) & (np.abs(x - width / 2) < width / 2 - edge - 1)
    seen = np.flatnonzero(seen & (np.abs(y - height / 2) < height / 2 - edge - 1))
    order = seen[np.argsort(scale[seen], kind="stable")]
    centre = y[order].astype(np.intp) * width + x[order].astype(np.intp)
    radii = radius * np.clip(scale[order], 0.7, 2)
    top = np.full(height * width, -1, np.int32)
    for down, across in itertools.product(range(-edge, edge + 1), repeat=2):
        first = np.searchsorted(radii, np.hypot(down, across))
        at = centre[first:] + down * width + across
        top[at] = np.maximum(top[at], np.arange(first, len(order)))
    covered = np.flatnonzero(top >= 0)
    pixels.reshape(-1, 3)[covered] = channels(rgb[order])[top[covered]]


class _Lettering:
    """Texts on plates that do not overlap."""

    def __init__(self, image: Any) -> None:
        self._width, self._height = image.size
        self._draw = require("PIL.ImageDraw", "Drawing a picture").Draw(image, "RGBA")
        self._em = max(self._height // 50, 8)
        self._font = require("PIL.ImageFont", "Drawing a picture").load_default(self._em)
        self._taken: list[tuple[float, float, float, float]] = []

    def title(self, text: str) -> None:
        if text := " ".join(text.split("\n")).strip():
            em = self._em
            self._plate(em, em, self._draw.textlength(text, self._font) + 1.6 * em, 2.2 * em)
            self._text(1.8 * em, 2.1 * em, text, _TEXT)

    def key(self, unexplained: bool) -> None:
        em, top = self._em, self._height - 5.4 * self._em
        self._plate(em, top, (35 if unexplained else 27) * em, 4.4 * em)
        stops = channels(np.array([AGAINST, NEUTRAL, FOR])).T
        for step in range(24 * em):
            colour = [int(np.interp(step, [0, 12 * em, 24 * em], stop)) for stop in stops]
            x = 2.5 * em + step
            self._draw.line([x, top + 0.9 * em, x, top + 1.5 * em], tuple(colour))
        self._text(2.5 * em, top + 2.3 * em, "against the class", _TEXT)
        self._text(26.5 * em, top + 2.3 * em, "for the class", _TEXT, "rm")
        self._text(14.5 * em, top + 2.3 * em, "no effect", _TEXT, "mm")
        self._text(14.5 * em, top + 3.5 * em, "dim: within the noise", _QUIET, "mm")
        if unexplained:
            swatch = [28.5 * em, top + 0.9 * em, 34.5 * em, top + 1.5 * em]
            self._draw.rectangle(swatch, tuple(channels(NOT_EXPLAINED).tolist()))
            self._text(31.5 * em, top + 2.3 * em, "not explained", _TEXT, "mm")

    def captions(self, scene: Scene, viewpoint: Viewpoint) -> None:
        em, drawn = self._em, 0
        for caption in scene.captions:
            position = np.array([caption.position])
            x, y, scale = _project(position, viewpoint, self._width, self._height)[:, 0]
            text = caption.text.removesuffix("\nreliable").replace("\n", ", ")
            width = self._draw.textlength(text, self._font) + em
            if scale and self._plate(x - width / 2, y - 2.2 * em, width, 1.6 * em):
                self._draw.line([x, y - 0.6 * em, x, y + 0.3 * em], _QUIET, _FINE)
                self._text(x, y - 1.4 * em, text, tuple(channels(caption.rgb).tolist()), "mm")
                drawn += 1
            if drawn == _MOST_CAPTIONS:
                break

    def _plate(self, left: float, top: float, width: float, height: float) -> bool:
        """Draw a plate if there is room for it."""
        right, bottom = left + width, top + height
        if left < 0 or top < 0 or right > self._width or bottom > self._height:
            return False
        if any(left < c and a < right and top < d and b < bottom for a, b, c, d in self._taken):
            return False
        self._taken.append((left, top, right, bottom))
        self._draw.rounded_rectangle(self._taken[-1], self._em // 3, _PLATE, (60, 68, 82), _FINE)
        return True

    def _text(
        self, x: float, y: float, text: str, rgb: tuple[int, ...], anchor: str = "lm"
    ) -> None:
        self._draw.text((x, y), text, rgb, self._font, anchor)
