"""Comparing explanation methods on a model and a set of objects."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import CloudError, SettingsError
from ..methods.explanation import RELIABLE, Explanation
from ..methods.registry import METHODS
from ..methods.settings import ExplainSettings
from ..methods.subject import Subject
from ..model.model import Model
from ..model.wrapping import BlackBox
from ..pipeline.explaining import explain_subject
from ..settings import Settings, setting, specs, split_names
from .fidelity import fidelity
from .flipping import Curves, flipping_curves
from .randomising import randomised
from .stability import across_frames, across_seeds, agreement, under_noise
from .table import FIDELITY, PLAUSIBILITY, Row, Table

Probe = Callable[[Subject, Explanation], Mapping[str, float]]


@dataclass(frozen=True)
class EvaluationSettings(Settings):
    """How to measure stability."""

    noise: float = setting(
        0.02,
        "Standard deviation of the sensor noise: in metres, or in object radii if the model "
        "scales objects to the unit sphere.",
        within=(0, 10),
    )


@dataclass(frozen=True)
class Comparison:
    """What `evaluate` measured. `rows["lime"].mean("deletion")` is one figure; `str` gives all."""

    rows: Mapping[str, Row]

    @property
    def tables(self) -> list[Table]:
        """Arrange the figures by the question that they answer."""
        fitted = {name: row for name, row in self.rows.items() if "l1" in row.values}
        tables = [
            Table(
                "Faithfulness: low deletion is good, and the others high",
                (*PLAUSIBILITY, "deletion", "insertion"),
                self.rows,
            ),
            Table(
                "Stability: high correlations are good, but low with randomised weights",
                ("seeds", "noise", "frames", "randomised", "reliable", "cpu_ms"),
                self.rows,
            ),
            Table("Fidelity of LIME's linear model", (*FIDELITY, "held_out_r2"), fitted),
        ]
        return [table for table in tables if table.rows]

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.tables))


def evaluate(
    model: Model,
    objects: Sequence[Array],
    variants: Sequence[str] | None = None,
    *,
    views: Sequence[tuple[Array, Array]] = (),
    noise: float = EvaluationSettings.noise,
    up: str = "z_up",
    progress: Callable[[str], None] | None = None,
    **options: Any,
) -> Comparison:
    """Measure explanations of objects, each (N, 3 + the model's fields).

    A variant is a method with any settings of its own, such as `lime:flip=zero,clusters=64`, on
    top of the shared `options`. The default is each method that can ask this model. `views` are
    pairs of one object's points in successive frames. `progress` is told each variant as it starts.
    """
    noise = EvaluationSettings(noise).noise
    names = [variants] if isinstance(variants, str) else variants or _usable_methods(model)
    chosen = {name: variant_settings(name, options) for name in names}
    check_objects(model, ((f"object {number}", points) for number, points in enumerate(objects)))
    untrained = randomised(model)

    def probe(subject: Subject, explanation: Explanation) -> dict[str, float]:
        left = math.nan
        if untrained:
            other = Subject(untrained, subject.prepared.points, up)
            left = abs(agreement(explanation, other, explanation.settings))
        return {
            "seeds": across_seeds(subject, explanation),
            "noise": under_noise(subject, explanation, noise),
            "randomised": left,
        }

    for settings in chosen.values():  # so that the last variant's error does not take minutes
        measure(model, objects[:1], settings, up)
    rows = {}
    for name, settings in chosen.items():
        if progress:
            progress(name)
        row = measure(model, objects, settings, up, probe)
        frames = [
            across_frames(Subject(model, before, up), Subject(model, after, up), settings)
            for before, after in views
        ]
        rows[name] = Row(settings, {**row.values, "frames": np.array(frames)}, row.curves)
    return Comparison(rows)


def check_objects(model: Model, named: Iterable[tuple[str, Array]]) -> None:
    """Name the first object that the model cannot take."""
    for name, points in named:
        try:
            model.preprocessing.prepare(points)
        except CloudError as error:  # noqa: PERF203
            raise CloudError(f"{name}: {error}") from error


def measure(
    model: Model,
    objects: Sequence[Array],
    settings: ExplainSettings,
    up: str = "z_up",
    probe: Probe | None = None,
) -> Row:
    """Explain each object, and take its time, fidelity, curves and whatever `probe` gives."""
    if not len(objects):
        raise CloudError("there are no objects to evaluate")
    figures, curves = [], []
    for points in objects:
        started = time.process_time()
        subject = Subject(model, points, up)
        explanation = explain_subject(subject, settings)
        cpu_ms = (time.process_time() - started) * 1000
        curves.append(flipping_curves(subject, explanation))
        figures.append(
            {"cpu_ms": cpu_ms, "samples": explanation.samples}
            | {"reliable": explanation.verdict == RELIABLE}
            | curves[-1].figures()
            | fidelity(subject, explanation)
            | dict(probe(subject, explanation) if probe else {})
        )
    values = {name: np.array([one[name] for one in figures], float) for name in figures[0]}
    means = (np.mean(series, axis=0) for series in zip(*map(astuple, curves), strict=True))
    return Row(settings, values, Curves(*means))


def variant_settings(variant: str, options: Mapping[str, Any]) -> ExplainSettings:
    """Read `method` or `method:name=value,name=value`, on top of shared options."""
    method, _, rest = variant.partition(":")
    kinds = {spec.name: spec.kind for spec in specs(ExplainSettings)}
    try:
        pairs = [[part.strip() for part in entry.split("=", 1)] for entry in split_names(rest)]
        own = {name: kinds.get(name, str)(value) for name, value in pairs}
    except ValueError as error:
        raise SettingsError(
            f"variant {variant!r} is not like lime:flip=zero,clusters=64 ({error})"
        ) from error
    return ExplainSettings.exactly({**options, "method": method.strip(), **own})


def _usable_methods(model: Model) -> list[str]:
    """Leave out `exemplar`, which asks no model, and gradient methods if there are no gradients."""
    opaque = isinstance(model.network, BlackBox) and model.network.module is None
    return [
        n for n, method in METHODS.items() if method.clustered or not (opaque or n == "exemplar")
    ]
