import numpy as np
import pytest
from method_cases import blob, mast, random_model, span_model

from lime3d_ros import Lime3dError, explain, explain_classes, wrap_model


def test_the_result_describes_the_points_that_the_model_saw(model):
    points = np.vstack([[np.nan, 0, 0], blob(5000), [0, 0, 0]])
    e = explain(model, points, clusters=128, samples=1000)
    assert (e.clusters, e.samples, e.seed, e.points.shape) == (128, 1024, 0, (1024, 3))
    np.testing.assert_array_equal(e.points, points[e.rows])
    np.testing.assert_array_equal(e.point_attributions, e.weights[e.cluster_of_point])
    assert set(e.cluster_of_point) == set(range(128))
    assert e.label.class_name == model.classify(points).class_name
    assert e.class_name != "unknown"


def test_the_parts_that_decide_get_the_weight():
    e = explain(span_model(), mast(), clusters=8)
    heights = e.partition.centres[:, 2]
    assert set(np.argsort(e.weights)[-2:]) == {heights.argmin(), heights.argmax()}
    against = explain(span_model(), mast(), clusters=8, target="short")
    np.testing.assert_allclose(against.weights, -e.weights, atol=1e-5)


def test_a_result_depends_on_its_seed_and_on_no_earlier_call(model):
    first = explain(model, blob(600), samples=512)
    other = explain(model, blob(600), samples=512, seed=1)
    assert not np.array_equal(first.weights, other.weights)
    np.testing.assert_array_equal(explain(model, blob(600), samples=512).weights, first.weights)


def test_verdicts(model):
    assert explain(model, blob(1024)).verdict == "reliable"
    one_block = explain(model, blob(1024), clusters=128, samples=10)
    assert (one_block.verdict, one_block.samples) == ("noisy", 256)
    assert not one_block.significant.any()
    constant = wrap_model(lambda clouds: np.tile([0.0, 9.0], (len(clouds), 1)), "ab")
    assert explain(constant, blob()).verdict == "no_signal"


def test_clusters_are_capped_by_the_distinct_points(model):
    assert explain(model, np.tile(blob(5), (40, 1)), clusters=128).clusters == 5
    assert explain(model, np.tile(blob(5), (40, 1)), budget_ms=5000).clusters == 5


def test_a_budget_only_chooses_the_counts(model):
    coarse, fine = (explain(model, blob(1024), budget_ms=ms) for ms in (0.001, 60_000))
    assert (coarse.clusters, fine.clusters, fine.verdict) == (4, 128, "reliable")
    limited = explain(model, blob(1024), clusters=32, samples=200, budget_ms=60_000)
    assert limited.clusters <= 32
    assert limited.samples <= 200
    for e in (coarse, fine, limited):
        again = explain(model, blob(1024), clusters=e.clusters, samples=e.samples)
        np.testing.assert_allclose(again.weights, e.weights, atol=1e-4)


def test_all_classes_come_from_one_set_of_samples():
    calls = []

    def logits(clouds):
        calls.append(len(clouds))
        return clouds.max(axis=1)

    model = wrap_model(logits, "xyz")
    calls.clear()
    every = explain_classes(model, blob(), clusters=16, samples=128)
    assert sum(calls) == 128 + 1
    for index, name in enumerate("xyz"):
        alone = explain(model, blob(), clusters=16, samples=128, target=index)
        np.testing.assert_allclose(every[name].weights, alone.weights, atol=1e-6)


@pytest.mark.parametrize(
    ("points", "options", "words"),
    [
        (np.empty((0, 3)), {}, "2 or more"),
        (np.ones((9, 3)), {}, "the same"),
        (np.ones((9, 2)), {}, "shape"),
        (blob(), {"target": "cat"}, "car, pole, pedestrian"),
        (blob(), {"target": 9}, "3 classes"),
        (blob(), {"method": "magic"}, "lime"),
        (blob(), {"kernel": 1}, "kernel_width"),
        (blob(), {"samples": "many"}, "whole number"),
        (blob(), {"budget_ms": 0}, "budget_ms"),
    ],
)
def test_bad_input_names_its_cause(points, options, words):
    with pytest.raises(Lime3dError, match=words):
        explain(random_model(), points, **options)


def test_something_that_is_no_model_is_named():
    with pytest.raises(Lime3dError, match="a str is no model"):
        explain("my.npz", blob())
