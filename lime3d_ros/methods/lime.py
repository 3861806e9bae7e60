"""LIME-3D (Tan and Kotthaus): remove super-points at random, and fit a linear model."""

from __future__ import annotations

from .designs import Design
from .explanation import Attribution
from .settings import ExplainSettings
from .subject import Subject
from .surrogate import surrogate_for


def lime(subject: Subject, settings: ExplainSettings, clusters: int, samples: int) -> Attribution:
    """Weigh each cluster by how much its presence raises the score."""
    partition, scorer = subject.clustered(settings, clusters)
    design = Design.covering(settings.masks, len(partition), samples, settings.seed)
    scores = subject.scores(subject.logits(scorer, design), settings)
    fit = surrogate_for(design, settings.kernel_width, settings.ridge).fit(scores)
    return Attribution(partition, samples=design.samples, **vars(fit))
