"""Explaining one object, or a whole frame without a clock."""

from __future__ import annotations

import numbers
import time
from dataclasses import replace
from typing import Any

from ..arrays import Array
from ..clouds.segments import Segments
from ..errors import SettingsError
from ..methods.explanation import NOISY, TOO_FEW_POINTS, Explanation
from ..methods.registry import METHODS
from ..methods.settings import ExplainSettings
from ..methods.subject import Subject
from ..model.model import Model
from .outcome import Outcome
from .planner import BudgetSettings
from .refinement import MOST_SAMPLES, Refinement, first_samples, more_samples
from .spender import Spender
from .subjects import full_clusters, subjects_of


def explain(
    model: Model,
    points: Array,
    method: str = "lime",
    clusters: int | None = None,
    samples: int | None = None,
    seed: int = 0,
    budget_ms: float | None = None,
    target: str | int | None = None,
    score: str = "log_odds",
    *,
    up: str = "z_up",
    **options: Any,
) -> Explanation:
    """Explain a model's score for one object, (N, 3 + the model's fields) in metres.

    Left out, `clusters` suits the object's size and `samples` grows until the result is reliable.
    With `budget_ms` both are upper limits, and the coarsest explanation is made in any case.
    `target` is a class name or index. `options` are the other fields of `ExplainSettings`.
    """
    started = time.monotonic()
    subject = Subject(model, points, up)
    if isinstance(target, numbers.Integral):
        if not 0 <= int(target) < len(model.class_names):
            raise SettingsError(f"target {target} is past the {len(model.class_names)} classes")
        target = model.class_names[int(target)]
    settings = _settings(
        method=method,
        clusters=clusters,
        samples=samples,
        seed=seed,
        target=target,
        score=score,
        **options,
    )
    if budget_ms is None:
        return explain_subject(subject, settings)
    deadline = started + BudgetSettings(budget_ms).budget_ms / 1000
    refinement = Refinement(len(subject.prepared.rows), settings, subject)
    spender = Spender()
    spender.run(refinement, refinement.steps()[-1])
    spender.refine([refinement], deadline)
    assert refinement.best is not None
    return refinement.best


def explain_classes(
    model: Model, points: Array, *, up: str = "z_up", **options: Any
) -> dict[str, Explanation]:
    """Explain every class of the model for one object. `options` are as for `explain`.

    With LIME, all classes share one set of samples: as many as the best class needs.
    """
    subject, settings = Subject(model, points, up), _settings(**options)
    best = explain_subject(subject, settings)
    samples = best.samples if settings.method == "lime" else settings.samples
    return {
        name: explain_subject(subject, replace(settings, target=name, samples=samples))
        for name in model.class_names
    }


def _settings(**given: Any) -> ExplainSettings:
    return ExplainSettings.exactly({k: value for k, value in given.items() if value is not None})


def explain_subject(subject: Subject, settings: ExplainSettings) -> Explanation:
    """Explain at full quality. No clock is involved, so the result is always the same."""
    clusters = full_clusters(subject, settings)
    samples = settings.samples or METHODS[settings.method].first_samples or first_samples(clusters)
    explanation = subject.explain(settings, clusters, samples)
    while not settings.samples and explanation.verdict == NOISY and samples < MOST_SAMPLES:
        samples = min(more_samples(explanation, samples), MOST_SAMPLES)
        explanation = subject.explain(settings, clusters, samples)
    return explanation


def explain_segments(
    model: Model, segments: Segments, settings: ExplainSettings, up: str
) -> list[Outcome]:
    """Explain every object of a frame at full quality."""
    return [
        Outcome.of(explain_subject(subject, settings)) if subject else Outcome(TOO_FEW_POINTS)
        for subject in subjects_of(model, segments, up, settings)
    ]
