"""The mean curves of a comparison, as a picture."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..extras import require
from ..pipeline.overlay import AGAINST, FOR
from ..writing import replacing
from .flipping import FLIPPED_STEPS, STEPS
from .table import Row

_FLIPPING = {
    "positive": ("most positive first", f"#{FOR:06x}", "-"),
    "negative": ("most negative first", f"#{AGAINST:06x}", "-"),
    "random": ("at random", "#555555", "--"),
}
_AREAS = {"deletion": ("deletion", "#e08214", "-"), "insertion": ("insertion", "#542788", "-")}


def figure_class() -> Any:
    """Give matplotlib's `Figure`, which needs no display, or say how to install it."""
    return require("matplotlib.figure", "Plotting").Figure


def plot_curves(rows: Mapping[str, Row], path: Path) -> None:
    """Draw a column per variant: the flipping curves above, deletion and insertion below."""
    figure = figure_class()(figsize=(2.4 + 2.1 * len(rows), 5.2), constrained_layout=True)
    grid = figure.subplots(2, len(rows), sharey=True, squeeze=False)
    percent = np.arange(STEPS + 1) * 100 / STEPS
    for (name, row), (above, below) in zip(rows.items(), grid.T, strict=True):
        # Between dollar signs, matplotlib would read a name as mathematics.
        above.set_title(textwrap.fill(name, 24).replace("$", r"\$"), fontsize=10)
        for axes, lines in ((above, _FLIPPING), (below, _AREAS)):
            for key, (label, colour, style) in lines.items():
                curve = getattr(row.curves, key)
                axes.plot(percent[: len(curve)], curve, style, color=colour, label=label)
            axes.grid(alpha=0.3)
        above.set(xlabel="points removed (%)", xlim=(0, percent[FLIPPED_STEPS]), ylim=(-0.02, 1.02))
        below.set(xlabel="removed or added (%)", xlim=(0, 100))
    for line, label in zip(grid, ("score, scaled per object", "probability"), strict=True):
        line[0].set_ylabel(label)
        line[-1].legend(loc="center left", bbox_to_anchor=(1.05, 0.5), frameon=False, fontsize=9)
    with replacing(path) as partial:
        figure.savefig(partial, dpi=100)
