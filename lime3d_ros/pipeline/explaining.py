"""Explaining one object, or a whole frame without a clock."""

from __future__ import annotations

import time
from typing import Any

from ..arrays import Array
from ..methods.explanation import NOISY, TOO_FEW_POINTS, Explanation
from ..methods.settings import ExplainSettings
from ..methods.subject import Subject
from ..model.model import Model
from ..model.preprocessing import TooFewPointsError
from .planner import BudgetSettings, Outcome, Spender
from .refinement import MOST_SAMPLES, Refinement, default_clusters, first_samples, more_samples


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
    if target is not None and target in range(len(model.class_names)):
        target = model.class_names[int(target)]
    given = {"clusters": clusters, "samples": samples, "target": target}
    settings = ExplainSettings.exactly(
        {"method": method, "seed": seed, "score": score, **options}
        | {name: value for name, value in given.items() if value is not None}
    )
    subject = Subject(model, points, up)
    if budget_ms is None:
        return explain_subject(subject, settings)
    deadline = started + BudgetSettings(budget_ms).budget_ms / 1000
    refinement, spender = (
        Refinement(lambda: subject, len(subject.prepared.rows), settings),
        Spender(),
    )
    spender.run(refinement, refinement.steps()[-1])
    spender.refine([refinement], deadline)
    assert refinement.best is not None
    return refinement.best


def explain_subject(subject: Subject, settings: ExplainSettings) -> Explanation:
    """Explain at full quality. No clock is involved, so the result is always the same."""
    clusters = settings.clusters or default_clusters(len(subject.prepared.rows))
    samples = settings.samples or first_samples(clusters)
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
