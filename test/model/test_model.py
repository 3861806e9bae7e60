from dataclasses import replace

import numpy as np
import pytest
import torch

from lime3d_ros import explain
from lime3d_ros.clouds.simulator.lidar import yaw_matrix
from lime3d_ros.clouds.simulator.samples import SHAPES, sample_box, sample_object
from lime3d_ros.errors import ModelError, SettingsError
from lime3d_ros.model.loading import SHIPPED
from lime3d_ros.training.scoring import calibration_error

ROAD_USERS = ("car", "large_vehicle", "pedestrian", "cyclist")


@pytest.fixture
def rng():
    return np.random.default_rng(404)


@pytest.mark.parametrize(
    ("probabilities", "name", "probability", "best"),
    [
        ([0.1, 0.7, 0.2], "b", 0.7, 1),
        ([0.3, 0.1, 0.6], "unknown", 0.6, 0),
        ([0.45, 0.35, 0.2], "unknown", 0.55, 0),
    ],
)
def test_unknown_wins_or_no_class_is_likely_enough(model, probabilities, name, probability, best):
    model = replace(model, class_names=("a", "b", "unknown"), min_probability=0.5)
    label = model.decide(np.log(probabilities))
    assert (label.class_name, label.probability) == (name, pytest.approx(probability))
    assert model.best_class(np.log(probabilities)) == best


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"class_names": ("a",)}, "two or more"),
        ({"class_names": ("a", "b", "b")}, "'b' is named twice"),
        ({"min_probability": 50}, "from 0 to 1"),
    ],
)
def test_wrong_parts_are_refused(model, change, cause):
    with pytest.raises(ModelError, match=cause):
        replace(model, **change)


def test_scores_that_are_not_finite_and_absent_classes_are_errors(model):
    with pytest.raises(ModelError, match="not finite"):
        model.decide(np.full(8, np.nan))
    with pytest.raises(SettingsError, match="no class 'tram'; it has: car"):
        model.class_index("tram")


def test_the_shipped_model_is_small_and_plain(model):
    weights = model.network.weights
    assert SHIPPED.stat().st_size < 2e6
    assert (weights.input_tnet, weights.feature_tnet, model.fields) == (None, None, ())
    assert sum(layer.weight.size for layer in weights.point) <= 20_000
    assert sum(layer.weight.size for layer in weights.head) <= 13_000


def test_the_shipped_model_uses_its_units(model, rng):
    objects = [sample_object(name, rng) for name in model.class_names * 5]
    hidden = np.vstack([model.preprocessing.prepare(points).inputs for points in objects])
    for layer in model.network.weights.point[:-1]:
        hidden = np.maximum(hidden @ layer.weight + layer.bias, 0)
        assert hidden.any(axis=0).mean() > 0.9


def test_a_label_does_not_depend_on_place_height_or_heading(model, rng):
    points = sample_object("cyclist", rng).astype(float)
    moved = points @ yaw_matrix(2.0) + np.array([6e5, -4e6, 900])
    expected = model.classify(points).probabilities
    np.testing.assert_allclose(model.classify(moved).probabilities, expected, atol=1e-4)


def test_the_torch_twin_agrees(model, rng):
    points = sample_object("car", rng)
    logits = model.to_torch()(torch.from_numpy(model.preprocessing.prepare(points).inputs)[None])
    expected = model.classify(points).probabilities
    np.testing.assert_allclose(logits.softmax(1)[0].detach(), expected, atol=1e-4)


def test_the_shipped_model_knows_road_users_from_many_sensors(model, rng):
    names = np.array(ROAD_USERS * 50)
    labels = [model.classify(np.vstack(sample_box(SHAPES[name], rng, 50))) for name in names]
    right = names == [label.class_name for label in labels]
    assert right.mean() > 0.92
    assert calibration_error(np.array([label.probability for label in labels]), right) < 0.08


def test_clutter_is_unknown_and_explained_for_its_best_class(model, rng):
    objects = [sample_object("unknown", rng, 50) for _ in range(60)]
    unknown = [points for points in objects if model.classify(points).class_name == "unknown"]
    assert len(unknown) > 40
    best = model.class_names[model.classify(unknown[0]).probabilities[:-1].argmax()]
    expected = explain(model, unknown[0], target=best).weights
    np.testing.assert_array_equal(explain(model, unknown[0]).weights, expected)
