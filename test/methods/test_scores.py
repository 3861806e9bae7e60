import numpy as np
import pytest
from scipy.special import logit, softmax

from lime3d_ros.methods.scores import SCORES, class_score, score_gradient

LOGITS = np.random.default_rng(0).normal(0, 2, (20, 4))


def test_each_score_follows_its_definition():
    p = softmax(LOGITS, axis=1)[:, 2]
    for score, expected in zip(SCORES, (logit(p), LOGITS[:, 2], np.log(p), p), strict=True):
        np.testing.assert_allclose(class_score(LOGITS, 2, score), expected, atol=1e-9)


def test_the_log_odds_of_a_certain_model_do_not_saturate():
    logits = np.array([[900, 0], [1000, 0], [-1000, 0]], "f4")
    assert class_score(logits, 0, "log_odds").tolist() == [900, 1000, -1000]
    assert class_score(logits, 0, "probability").tolist() == [1, 1, 0]


@pytest.mark.parametrize("score", SCORES)
def test_the_gradient_equals_finite_differences(score):
    slopes = [
        (class_score(LOGITS + step, 1, score) - class_score(LOGITS - step, 1, score)) / 2e-5
        for step in 1e-5 * np.eye(4)
    ]
    np.testing.assert_allclose(score_gradient(LOGITS, 1, score).T, slopes, atol=1e-7)
