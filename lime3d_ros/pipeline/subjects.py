"""Getting a frame's objects ready for the model, a batch at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..arrays import Array
from ..clouds.segments import Segments
from ..methods.settings import ExplainSettings
from ..methods.subject import Subject
from ..model.model import Model
from .refinement import default_clusters

AT_ONCE = 16
"""Objects prepared together: enough to share numpy's overhead, few enough to stay in cache."""


def subject_batch(
    model: Model,
    objects: Sequence[Array],
    up: str,
    settings: ExplainSettings | None = None,
    counts: Sequence[int] = (),
) -> list[Subject | None]:
    """Prepare objects of valid points. One with no shape gives None.

    With `settings` they are also clustered: into `counts`, or else as for a full explanation.
    """
    prepared = model.preprocessing.prepare_all(objects, up)
    batch = [Subject(model, each, up) if each else None for each in prepared]
    if settings and settings.clustered and (shaped := list(filter(None, batch))):
        wanted = [count for count, subject in zip(counts, batch, strict=False) if subject]
        wanted = wanted or [full_clusters(subject, settings) for subject in shaped]
        Subject.cluster_all(shaped, settings, wanted)
    return batch


def subjects_of(
    model: Model, segments: Segments, up: str, settings: ExplainSettings | None = None
) -> Iterator[Subject | None]:
    """Give a subject for each segment, as `subject_batch` does."""
    objects = list(segments)
    for start in range(0, len(objects), AT_ONCE):
        batch = subject_batch(model, objects[start : start + AT_ONCE], up, settings)
        while batch:
            yield batch.pop(0)  # so that its features are freed after use


def full_clusters(subject: Subject, settings: ExplainSettings) -> int:
    """Give the clusters of an explanation that no budget limits."""
    return settings.clusters or default_clusters(len(subject.prepared.rows))
