"""Why not class B? Where an object departs from the examples of B that resemble it most.

This is section 3 of the survey, for point clouds. It compares shapes, and asks the model nothing.
"""

from __future__ import annotations

import numpy as np

from ..arrays import Array
from ..model.model import UNKNOWN
from .alignment import nearest_after_shift
from .explanation import Attribution
from .library import examples_of, posed, sketch
from .settings import ExplainSettings
from .subject import Subject

# Principal axes leave open which way each points, and a mirrored example is as good as any.
_MIRRORS = np.array([[1, 1, 1], [1, -1, 1], [-1, 1, 1], [-1, -1, 1]], np.float32)
_LEAST_DISTANCE = 1e-9


def exemplar(
    subject: Subject, settings: ExplainSettings, clusters: int, samples: int
) -> Attribution:
    """Weigh each point by minus its distance to the nearest examples of the explained class.

    Each example counts by the inverse of its distance. Distances are in the network's units.
    """
    model = subject.model
    name = model.class_names[subject.target(settings)]
    # Every class that may come up is read now, so that a gap shows at once and not mid-stream.
    names = [name] if settings.target else [n for n in model.class_names if n != UNKNOWN]
    library = {n: examples_of(n, settings.library, model.preprocessing, subject.up) for n in names}
    examples, cloud = library[name], posed(subject.prepared.inputs, model.preprocessing)

    gaps = np.array([_chamfer(sketch(cloud) * mirror, examples.sketches) for mirror in _MIRRORS])
    nearest = np.argsort(gaps.min(axis=0), kind="stable")[: settings.neighbours]
    distances = np.array(
        [
            nearest_after_shift(cloud * _MIRRORS[gaps[:, n].argmin()], examples.clouds[n])[0]
            for n in nearest
        ]
    )
    means = distances.mean(axis=1)
    weights = -np.average(distances, axis=0, weights=1 / np.maximum(means, _LEAST_DISTANCE))
    details = {"nearest_distance": float(means.min()), "mean_distance": abs(weights.mean().item())}
    return Attribution(
        subject.pointwise(), weights, np.zeros(len(weights)), len(nearest), details=details
    )


def _chamfer(cloud: Array, others: Array) -> Array:
    """Give the mean distance to the nearest point, both ways, to each of `others` (E, P, 3)."""
    flat = others.transpose(1, 0, 2).reshape(-1, 3)
    squares = (
        (-2 * cloud) @ flat.T + (flat * flat).sum(axis=1) + (cloud * cloud).sum(axis=1)[:, None]
    )
    squares = np.maximum(squares, 0).reshape(len(cloud), -1, len(others))
    return np.sqrt(squares.min(axis=0)).mean(axis=0) + np.sqrt(squares.min(axis=1)).mean(axis=0)
