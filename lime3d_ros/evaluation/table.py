"""Measured figures: a row per variant, a column per measure, a value per object."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Array
from ..methods.settings import ExplainSettings
from .flipping import Curves

HEADINGS = {
    "mean_loss": "Lm",
    "l1": "L1",
    "weighted_l1": "L1w",
    "l2": "L2",
    "weighted_l2": "L2w",
    "weighted_r2": "R2w",
    "adjusted_r2": "adj. R2w",
    "held_out_r2": "held-out R2",
    "plausibility_15": "p 15 %",
    "plausibility_30": "p 30 %",
    "plausibility_50": "p 50 %",
    "deletion": "deletion",
    "insertion": "insertion",
    "seeds": "seeds",
    "noise": "noise",
    "frames": "frames",
    "randomised": "randomised",
    "reliable": "reliable",
    "samples": "samples",
    "cpu_ms": "CPU ms",
}
FIDELITY = tuple(HEADINGS)[:7]
PLAUSIBILITY = ("plausibility_15", "plausibility_30", "plausibility_50")
_WITHOUT_ERROR = {*FIDELITY[:5], "reliable", "samples", "cpu_ms"}


@dataclass(frozen=True)
class Row:
    """One variant: each measure's `values` per object, NaN where undefined, and the mean curves."""

    settings: ExplainSettings
    values: Mapping[str, Array] = field(repr=False)
    curves: Curves = field(repr=False)

    def mean(self, measure: str) -> float:
        """Average a measure over the objects; NaN if it applies to none."""
        values = self._defined(measure)
        return float(values.mean()) if len(values) else math.nan

    def standard_error(self, measure: str) -> float:
        """Give the standard error of `mean`."""
        values = self._defined(measure)
        return math.sqrt(values.var(ddof=1) / len(values)) if len(values) > 1 else math.nan

    def _defined(self, measure: str) -> Array:
        values = self.values.get(measure, np.empty(0))
        return values[np.isfinite(values)]


@dataclass(frozen=True)
class Table:
    """Named rows, and the measures to show of them. `str` gives Markdown."""

    title: str
    measures: Sequence[str]
    rows: Mapping[str, Row]

    def __str__(self) -> str:
        lines = [["", *(HEADINGS[measure] for measure in self.measures)]]
        for name, row in self.rows.items():
            lines.append([_as_text(name), *(_cell(row, measure) for measure in self.measures)])
        widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        body = [f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines]
        return "\n".join([f"### {self.title}", "", *body])

    def record(self) -> dict[str, Any]:
        """Give the table as plain values and arrays."""
        rows = {
            name: {
                "settings": vars(row.settings),
                "means": {measure: row.mean(measure) for measure in self.measures},
                "standard_errors": {m: row.standard_error(m) for m in self.measures},
                "values": {m: row.values[m] for m in self.measures if m in row.values},
                "curves": vars(row.curves),
            }
            for name, row in self.rows.items()
        }
        return {"title": self.title, "rows": rows}


def _cell(row: Row, measure: str) -> str:
    mean, error = row.mean(measure), row.standard_error(measure)
    if math.isnan(mean):
        return "-"
    if measure in _WITHOUT_ERROR:
        return f"{mean:.0f}" if mean >= 100 else f"{mean:.3g}"
    return f"{mean:.3f}" + ("" if math.isnan(error) else f" ±{error:.3f}")


def _as_text(name: str) -> str:
    """Keep a name from being read as Markdown or HTML. An underscore within a word is neither."""
    return re.sub(r"[\\`*\[\]<>|&~$]|\b_|_\b", r"\\\g<0>", " ".join(name.split()))
