import numpy as np
import pytest
from method_cases import blob, class_logit, inputs_of, random_model

from lime3d_ros import evaluate, explain
from lime3d_ros.evaluation.fidelity import fidelity_metrics
from lime3d_ros.methods.designs import Design
from lime3d_ros.methods.surrogate import kernel_weights


def test_the_seven_metrics_equal_scikit_learns_on_real_forward_passes():
    metrics = pytest.importorskip("sklearn.metrics")
    model, options = random_model(), {"clusters": 16, "samples": 128, "score": "logit"}
    e, row = explain(model, blob(), **options), evaluate(model, [blob()], "lime", **options).rows
    keep, inputs = Design.covering("balanced", 16, 128, 0).keep, inputs_of(model, e)
    scores = np.array([class_logit(model, e, inputs[k[e.cluster_of_point]]) for k in keep])
    pair, kernel = (scores, e.intercept + keep @ e.weights), kernel_weights(keep, 0.25)
    r2 = metrics.r2_score(*pair, sample_weight=kernel)
    expected = {
        "mean_loss": abs(pair[0].mean() - pair[1].mean()),
        "l1": metrics.mean_absolute_error(*pair),
        "weighted_l1": metrics.mean_absolute_error(*pair, sample_weight=kernel),
        "l2": metrics.mean_squared_error(*pair),
        "weighted_l2": metrics.mean_squared_error(*pair, sample_weight=kernel),
        "weighted_r2": r2,
        "adjusted_r2": 1 - (1 - r2) * 127 / 111,
        "held_out_r2": e.r2,
    }
    assert {name: row["lime"].mean(name) for name in expected} == pytest.approx(expected, abs=1e-5)


def test_r2_is_undefined_for_a_flat_score_and_adjusted_r2_for_too_few_samples():
    assert np.isnan(fidelity_metrics(np.ones(9), np.ones(9), np.ones(9), 2)["weighted_r2"])
    few = fidelity_metrics(np.arange(4.0), np.arange(4.0), np.ones(4), 3)
    assert few["weighted_r2"] == 1
    assert np.isnan(few["adjusted_r2"])
