from itertools import product
from math import factorial

import numpy as np
import pytest
from method_cases import blob, class_logit, inputs_of, random_model

from lime3d_ros import explain


def shapley_values(value, count):
    """Average each cluster's marginal gain over all coalitions, by Shapley's formula."""
    values = {keep: value(np.array(keep)) for keep in product((False, True), repeat=count)}
    result = np.zeros(count)
    for keep, without in values.items():
        for cluster in np.flatnonzero(~np.array(keep)):
            share = factorial(sum(keep)) * factorial(count - sum(keep) - 1) / factorial(count)
            result[cluster] += share * (
                values[(*keep[:cluster], True, *keep[cluster + 1 :])] - without
            )
    return result


def shap(model, points, clusters, samples, **options):
    return explain(model, points, "kernel_shap", clusters, samples, **{"score": "logit", **options})


@pytest.mark.parametrize("clusters", [2, 3, 5, 8])
def test_few_clusters_give_the_exact_shapley_values(clusters):
    model = random_model(clusters)
    e = shap(model, blob(), clusters, 256)
    inputs = inputs_of(model, e)
    exact = shapley_values(lambda k: class_logit(model, e, inputs[k[e.cluster_of_point]]), clusters)
    np.testing.assert_allclose(e.weights, exact, atol=1e-5)
    assert not e.standard_errors.any()
    assert e.samples == 2**clusters - 1


def test_under_a_moving_flip_the_empty_coalition_is_the_flipped_object():
    model = random_model()
    e = shap(model, blob(), 5, 64, flip="zero")
    inputs = inputs_of(model, e)

    def value(keep):
        return class_logit(model, e, inputs * keep[e.cluster_of_point, None])

    assert e.intercept == pytest.approx(value(np.zeros(5, bool)), abs=1e-5)
    np.testing.assert_allclose(e.weights, shapley_values(value, 5), atol=1e-5)


@pytest.mark.parametrize(
    ("score", "expected"),
    [("logit", 0), ("probability", 1 / 3), ("log_odds", -np.log(2))],
)
def test_the_empty_coalition_scores_as_if_all_classes_were_alike(score, expected):
    assert shap(random_model(), blob(), 4, 16, score=score).intercept == pytest.approx(expected)


@pytest.mark.parametrize(
    ("clusters", "samples"), [(5, 1), (7, 16), (16, 32), (20, 64), (31, 64), (31, 500), (128, 2000)]
)
def test_the_weights_add_up_to_the_score_at_any_sample_count(clusters, samples):
    model = random_model()
    e = shap(model, blob(), clusters, samples)
    whole = class_logit(model, e, inputs_of(model, e))
    assert e.intercept + e.weights.sum() == pytest.approx(whole, abs=1e-5)


def test_one_block_has_no_error_estimate():
    e = shap(random_model(), blob(), 16, 32)
    assert np.isinf(e.standard_errors).all()
    assert e.verdict == "noisy"


def test_sampled_values_centre_on_the_exact_ones_and_their_intervals_cover_them():
    model, points = random_model(), blob()
    exact = shap(model, points, 12, 4096)
    assert exact.samples == 4095
    runs = [shap(model, points, 12, 512, seed=seed) for seed in range(60)]
    misses = np.array([e.weights - exact.weights for e in runs])
    errors = np.array([e.standard_errors for e in runs])
    assert 0.9 < (np.abs(misses) < 1.96 * errors).mean() < 0.985
    assert (np.abs(misses.mean(axis=0)) < 0.6 * errors.mean(axis=0)).all()


def test_the_empty_coalitions_score_shifts_all_sampled_weights_alike():
    model, points = random_model(), blob()
    plain = shap(model, points, 16, 256)
    model.network.weights.head[-1].bias[:] += 5
    raised = type(model.network)(model.network.weights)
    lifted = shap(type(model)(**{**vars(model), "network": raised}), points, 16, 256)
    np.testing.assert_allclose(lifted.weights - plain.weights, 5 / 16, atol=1e-5)
