from dataclasses import replace

import numpy as np
import pytest
from method_cases import blob, class_logit, inputs_of, random_model
from scipy.special import softmax

from lime3d_ros import explain
from lime3d_ros.evaluation.correlation import correlation
from lime3d_ros.evaluation.flipping import Curves, flipping_curves
from lime3d_ros.methods.subject import Subject


def ranked(model, points):
    """Give an explanation in which no two points tie."""
    e = explain(model, points, "saliency", score="logit")
    return replace(e, weights=np.random.default_rng(0).normal(size=len(points)))


def test_the_curves_equal_real_forward_passes_on_the_remaining_points():
    model, points = random_model(), blob(100)
    e = ranked(model, points)
    curves, inputs = flipping_curves(Subject(model, points), e), inputs_of(model, e)
    best_first, by_chance = (
        inputs[np.argsort(-e.weights)],
        np.random.RandomState(0).permutation(100),
    )
    scores = np.array(
        [
            [class_logit(model, e, order[gone:]) for gone in range(0, 51, 5)]
            for order in (best_first, best_first[::-1], inputs[by_chance])
        ]
    )
    scaled = (scores - scores.min()) / np.ptp(scores)
    np.testing.assert_allclose([curves.positive, curves.negative, curves.random], scaled, atol=1e-4)

    def probability(cloud):
        logits = model.network.encode(cloud).logits if len(cloud) else np.zeros(3)
        return softmax(logits)[model.class_index(e.class_name)]

    expected = [
        (probability(best_first[n:]), probability(best_first[:n])) for n in range(0, 101, 5)
    ]
    np.testing.assert_allclose(np.c_[curves.deletion, curves.insertion], expected, atol=1e-5)


def test_plausibility_and_areas_follow_their_formulas():
    positive, negative, random = np.random.default_rng(0).random((3, 11))
    ramp = np.linspace(0, 1, 21)
    figures = Curves(positive, negative, random, ramp, np.full(21, 0.8)).figures()
    for percent, steps in ((15, 4), (30, 7), (50, 11)):
        expected = -np.corrcoef((positive - random)[:steps], (negative - random)[:steps])[0, 1]
        assert figures[f"plausibility_{percent}"] == pytest.approx(expected)
    assert (figures["deletion"], figures["insertion"]) == pytest.approx((0.5, 0.8))


def test_an_explanation_beats_its_own_reverse():
    model, points = random_model(), blob(400)
    subject, e = Subject(model, points), explain(model, points)
    true, false = (flipping_curves(subject, x) for x in (e, replace(e, weights=-e.weights)))
    assert true.positive[-1] < true.random[-1] < true.negative[-1]
    assert true.figures()["deletion"] < false.figures()["deletion"]
    assert true.figures()["insertion"] > false.figures()["insertion"]


@pytest.mark.parametrize("count", [2, 7, 21])
def test_objects_with_fewer_points_than_steps_have_whole_curves(count):
    model, points = random_model(), blob(count)
    curves = flipping_curves(Subject(model, points), explain(model, points))
    assert all(np.isfinite(curve).all() for curve in vars(curves).values())
    assert curves.deletion[0] == pytest.approx(curves.insertion[-1])


def test_a_flat_series_correlates_with_nothing():
    assert correlation(np.ones(5), np.arange(5.0)) == 0
    assert np.isnan(correlation(np.ones(5), np.ones(5)))
