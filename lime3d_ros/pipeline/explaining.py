"""Explaining one object, or a whole frame without a clock."""

from __future__ import annotations

import numbers
import time
from dataclasses import replace
from typing import Any

from ..arrays import Array
from ..errors import SettingsError
from ..methods.explanation import NOISY, TOO_FEW_POINTS, Explanation
from ..methods.registry import METHODS
from ..methods.settings import ExplainSettings
from ..methods.subject import Subject
from ..model.model import Model
from ..model.preprocessing import TooFewPointsError
from .planner import BudgetSettings, Outcome
from .records import OWN_FIELDS, recorded_settings
from .refinement import MOST_SAMPLES, Refinement, default_clusters, first_samples, more_samples
from .spender import Spender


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
    clusters = settings.clusters or default_clusters(len(subject.prepared.rows))
    samples = settings.samples or METHODS[settings.method].first_samples or first_samples(clusters)
    explanation = subject.explain(settings, clusters, samples)
    while not settings.samples and explanation.verdict == NOISY and samples < MOST_SAMPLES:
        samples = min(more_samples(explanation, samples), MOST_SAMPLES)
        explanation = subject.explain(settings, clusters, samples)
    return explanation


def explain_or_say_why(model: Model, points: Array, settings: ExplainSettings, up: str) -> Outcome:
    """Explain one segment of a frame at full quality."""
    try:
        explanation = explain_subject(Subject(model, points, up), settings)
    except TooFewPointsError:
        return Outcome(TOO_FEW_POINTS)
    return Outcome(explanation.verdict, explanation)


def explain_again(model: Model, points: Array, message: Any, up: str = "z_up") -> Outcome:
    """Compute an Explanation message again from its settings and its object's points."""
    if not message.samples:
        return Outcome(message.verdict)
    record = {name: getattr(message, name) for name in ("options", *OWN_FIELDS)}
    return explain_or_say_why(model, points, recorded_settings(record), up)
