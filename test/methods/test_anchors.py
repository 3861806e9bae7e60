from itertools import product

import numpy as np
import pytest
from method_cases import blob, inputs_of, mast, random_model, span_model

from lime3d_ros import explain, wrap_model
from lime3d_ros.training.datasets import read_dataset


def holds(model, e, inputs, keep):
    left = inputs[keep[e.cluster_of_point]]
    return bool(len(left)) and (
        model.decide(model.network.encode(left).logits).class_name == e.class_name
    )


def fresh_precision(model, e, count):
    """Classify real clouds, on masks that the search never saw."""
    chances = np.random.default_rng(99).random((count, e.clusters))
    masks, inputs = (e.weights > 0) | (chances < e.settings.anchor_keep), inputs_of(model, e)
    return np.mean([holds(model, e, inputs, keep) for keep in masks])


@pytest.mark.parametrize("clusters", [8, 32])
def test_the_anchor_of_a_tall_mast_is_a_cluster_at_each_end(clusters):
    e = explain(span_model(), mast(), "anchors", clusters)
    assert set(e.weights) == {0, 1}
    assert np.ptp(e.points[e.point_attributions > 0, 2]) > 3
    assert (e.verdict, e.details["size"], e.details["precision"]) == ("reliable", 2, 1)
    assert e.details["coverage"] == pytest.approx(0.1**2)


@pytest.mark.parametrize("keep_chance", [0.1, 0.3])
@pytest.mark.parametrize("seed", range(4))
def test_with_few_clusters_the_precision_is_exact_and_no_anchor_is_smaller(seed, keep_chance):
    model = random_model(seed)
    e = explain(model, blob(seed=seed), "anchors", 6, anchor_keep=keep_chance, anchor_precision=0.9)
    masks, inputs = np.array(list(product((False, True), repeat=6))), inputs_of(model, e)
    held = np.array([holds(model, e, inputs, keep) for keep in masks])

    def precision(anchor):
        free = np.where(masks, keep_chance, 1 - keep_chance)
        return np.where(anchor, masks, free).prod(axis=1) @ held

    assert e.details["precision"] == pytest.approx(precision(e.weights > 0))
    assert e.details["size"] == min(mask.sum() for mask in masks if precision(mask) >= 0.9)


def test_the_stated_precision_holds_on_fresh_samples_of_real_objects(data, model):
    objects = [example.points for example in read_dataset(data / "sydney")[::12]]
    found = [explain(model, points[:256], "anchors", 16) for points in objects]
    found = [e for e in found if e.verdict == "reliable" and e.label.class_name == e.class_name]
    assert len(found) >= 20
    assert all(e.details["precision"] >= e.details["least_precision"] >= 0.95 for e in found)
    precisions = np.array([fresh_precision(model, e, 300) for e in found])
    assert (precisions >= 0.95).mean() >= 0.9
    assert precisions.min() > 0.9


@pytest.mark.parametrize("precision", [0.6, 0.9, 0.99])
def test_a_label_that_needs_many_points_gets_the_precision_asked_for(precision):
    model = wrap_model(lambda clouds: [[0, clouds.shape[1] - 70.5]] * len(clouds), ["few", "many"])
    e = explain(model, mast(), "anchors", 32, anchor_precision=precision, anchor_keep=0.3)
    assert 4 < e.details["size"] < 20
    assert fresh_precision(model, e, 2000) >= precision


def test_an_anchor_keeps_the_probability_above_the_models_least():
    e = explain(span_model(min_probability=0.85), mast(), "anchors", 32)
    assert fresh_precision(span_model(min_probability=0.85), e, 300) >= 0.95
    assert np.ptp(e.points[e.point_attributions > 0, 2]) > 3.8


def test_an_unknown_object_is_anchored_as_its_best_other_class():
    def logits(clouds):
        return np.outer(np.ptp(clouds[..., 2], axis=1) - 3, [0, 1, 0]) + np.array([0, 0, 9])

    e = explain(wrap_model(logits, ["short", "tall", "unknown"]), mast(), "anchors")
    assert (e.label.class_name, e.class_name, e.details["size"]) == ("unknown", "tall", 2)


def test_a_label_that_needs_every_cluster_is_anchored_by_all():
    model = wrap_model(lambda clouds: [[0, clouds.shape[1] - 127.5]] * len(clouds), ["cut", "all"])
    e = explain(model, mast(), "anchors", 10, anchor_keep=0.05)
    assert e.weights.all()
    assert e.details["precision"] == 1


def test_no_cluster_is_marked_if_the_label_holds_without_any():
    e = explain(span_model(), mast() * 0.5, "anchors", 64, anchor_keep=0.5)
    assert (e.class_name, e.verdict, e.details["coverage"]) == ("short", "no_signal", 1)
    assert e.details["precision"] > 0.95


def test_a_class_that_is_not_the_label_has_no_anchor():
    e = explain(span_model(), mast(), "anchors", target="short")
    assert (e.verdict, e.details["precision"]) == ("no_signal", 0)


@pytest.mark.parametrize("samples", [16, 600, 1000])
def test_a_search_cut_short_is_noisy_claims_no_precision_and_can_be_repeated(samples):
    e = explain(span_model(), mast(), "anchors", 32, samples)
    assert e.verdict == "noisy"
    assert np.isnan(e.details["precision"])
    again = explain(span_model(), mast(), "anchors", 32, e.samples)
    assert (again.samples, again.weights.tolist()) == (e.samples, e.weights.tolist())
