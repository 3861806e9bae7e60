"""Does an explanation stay the same when it should? Each measure correlates points' weights."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..arrays import Array
from ..methods.alignment import nearest_after_shift
from ..methods.explanation import Explanation
from ..methods.settings import ExplainSettings
from ..methods.subject import Subject
from ..model.model import UNKNOWN
from ..pipeline.explaining import explain_subject
from ..pipeline.labelling import LabelledFrame
from ..pipeline.matching import match
from .correlation import correlation


def agreement(explanation: Explanation, subject: Subject, settings: ExplainSettings) -> float:
    """Explain the same class anew, for a subject with the same rows, and correlate the two."""
    again = explain_subject(subject, replace(settings, target=explanation.class_name))
    return correlation(explanation.point_attributions, again.point_attributions)


def across_seeds(subject: Subject, explanation: Explanation) -> float:
    """Compare with the next seed's explanation."""
    settings = explanation.settings
    return agreement(explanation, subject, replace(settings, seed=(settings.seed + 1) % 2**32))


def under_noise(subject: Subject, explanation: Explanation, noise: float) -> float:
    """Compare after Gaussian noise on each axis, in the network's units."""
    prepared = subject.prepared
    points = prepared.points.astype(np.float64)
    unit = np.sqrt(points[:, :3].var(axis=0).sum() / prepared.inputs[:, :3].var(axis=0).sum())
    stream = np.random.RandomState(explanation.seed)
    points[:, :3] += stream.normal(0, noise * unit, (len(points), 3))
    return agreement(explanation, Subject(subject.model, points, subject.up), explanation.settings)


def across_frames(before: Subject, after: Subject, settings: ExplainSettings) -> float:
    """Compare each point with the nearest in the next frame's view of the same object."""
    first = explain_subject(before, settings)
    second = explain_subject(after, replace(settings, target=first.class_name))
    clouds = [e.points[:, :3].astype(np.float64) for e in (first, second)]
    rows = nearest_after_shift(*(cloud - cloud.mean(axis=0) for cloud in clouds))[1]
    return correlation(first.point_attributions, second.point_attributions[rows])


def successive_views(frames: Iterable[LabelledFrame]) -> Iterator[tuple[Array, Array]]:
    """Give the points of each object that keeps a known label from one frame to the next."""
    for previous, current in pairwise(frames):
        before = list(previous.segments)
        matches = match(previous.boxes.centres, current.boxes.centres)
        for row, name, points in zip(matches, current.class_names, current.segments, strict=True):
            if row >= 0 and previous.class_names[row] == name != UNKNOWN:
                yield before[row], points
