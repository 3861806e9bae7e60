"""From labelled objects to a model: the general recipe, and the shipped model's."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..model.file import pointnet_model
from ..model.model import Model
from ..model.pointnet import Layer, Weights
from ..model.preprocessing import Preprocessing, thin
from ..model.tnet import build_network
from . import street
from .augmentation import hide, resense
from .datasets import Example
from .loop import Course, train
from .scoring import best_temperature
from .settings import TrainingSettings

_STREET_MIN_PROBABILITY = 0.35
_SHARE_OF_STEPS = {street.SIMULATED: 0.62, street.UNLABELLED: 0.2, "labelled": 0.18}
_CALIBRATION_VIEWS = 20


def train_model(
    examples: Sequence[Example],
    class_names: Sequence[str],
    preprocessing: Preprocessing,
    settings: TrainingSettings,
) -> Model:
    """Train on labelled objects."""
    course = Course(
        _thinned(examples, preprocessing),
        _one_hot(examples, class_names),
        np.ones(len(examples)),
        lambda example, rng: hide(example.points, rng),
    )
    return pointnet_model(train(course, preprocessing, settings), class_names, preprocessing)


def train_street_model(
    examples: Sequence[Example],
    held_out: Sequence[Example],
    preprocessing: Preprocessing,
    settings: TrainingSettings,
) -> Model:
    """Train on real, unlabelled and simulated objects; calibrate on held-out ones."""
    names = street.CLASS_NAMES
    fits = _one_hot(examples, names)
    fits[~fits.any(axis=1)] = [street.UNLABELLED_FIT[name] for name in names]
    course = Course(_thinned(examples, preprocessing), fits, _chances(examples), _street_view)
    weights = train(course, preprocessing, settings)
    if held_out:
        weights = _calibrated(weights, held_out, preprocessing)
    return pointnet_model(weights, names, preprocessing, _STREET_MIN_PROBABILITY)


def _street_view(example: Example, rng: np.random.Generator) -> Array:
    return hide(resense(example.points, rng, example.name == street.SIMULATED), rng)


def _calibrated(
    weights: Weights, examples: Sequence[Example], preprocessing: Preprocessing
) -> Weights:
    """Fold a temperature in, fitted on views as hard as other sensors' will be."""
    rng, network = np.random.default_rng(0), build_network(weights)
    repeated = [*examples] * _CALIBRATION_VIEWS
    views = (preprocessing.prepare(_street_view(example, rng)) for example in repeated)
    logits = np.array([network.encode(view.inputs).logits for view in views])
    temperature = best_temperature(logits, _one_hot(repeated, street.CLASS_NAMES).argmax(axis=1))
    *hidden, last = weights.head
    return replace(
        weights, head=[*hidden, Layer(last.weight / temperature, last.bias / temperature)]
    )


def _chances(examples: Sequence[Example]) -> Array:
    """Give each source its share of the steps, and Sydney's rare classes more than their count."""
    sources = np.array([e.name if e.name in _SHARE_OF_STEPS else "labelled" for e in examples])
    counts = Counter(zip(sources, (e.class_name for e in examples), strict=True))
    chances = np.array(
        [
            counts[source, example.class_name] ** -0.3 if source == "labelled" else 1.0
            for source, example in zip(sources, examples, strict=True)
        ]
    )
    for source, share in _SHARE_OF_STEPS.items():
        chances[sources == source] *= share / max(chances[sources == source].sum(), 1e-9)
    return chances


def _one_hot(examples: Sequence[Example], class_names: Sequence[str]) -> Array:
    return np.array([[e.class_name == name for name in class_names] for e in examples], float)


def _thinned(examples: Sequence[Example], preprocessing: Preprocessing) -> list[Example]:
    most = preprocessing.points
    return [
        replace(e, points=e.points[thin(len(e.points), most)]) if len(e.points) > most else e
        for e in examples
    ]
