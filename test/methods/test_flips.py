"""LIME's variants from the paper."""

import numpy as np
import pytest
from method_cases import CLASSES, blob, class_logit, inputs_of, random_model

from lime3d_ros import explain, explain_classes, wrap_model
from lime3d_ros.methods.designs import Design
from lime3d_ros.methods.flips import FLIPS


def flipped(inputs, cluster_of_point, keep, flip):
    if flip == "remove":
        return inputs[keep[cluster_of_point]]
    result = inputs.copy()
    for cluster in np.flatnonzero(~keep):
        xyz = inputs[cluster_of_point == cluster, :3]
        landed = {"zero": 0, "mean": xyz.mean(axis=0), "reverse": -xyz}
        result[cluster_of_point == cluster, :3] = landed[flip]
    return result


@pytest.mark.parametrize("flip", FLIPS)
@pytest.mark.parametrize(
    "options",
    [{}, {"centres": "random", "masks": "independent", "kernel_width": 0.1, "ridge": 1.0}],
)
@pytest.mark.parametrize("network", [{"fields": "intensity"}, {"tnet": True}])
def test_each_variant_is_a_ridge_fit_to_really_flipped_clouds(flip, options, network):
    linear_model = pytest.importorskip("sklearn.linear_model")
    model = random_model(**network)
    points = np.column_stack([blob(), np.linspace(0, 1, 160)])[:, : 3 + len(model.fields)]
    e = explain(model, points, "lime", 14, 96, score="logit", flip=flip, **options)
    inputs, keep = inputs_of(model, e), Design.covering(e.settings.masks, 14, 96, 0).keep
    scores = [class_logit(model, e, flipped(inputs, e.cluster_of_point, k, flip)) for k in keep]
    distance = 1 - keep.sum(axis=1) / np.sqrt(keep.sum(axis=1) * 14)
    kernel = np.sqrt(np.exp(-(distance**2) / e.settings.kernel_width**2))
    fit = linear_model.Ridge(e.settings.ridge).fit(keep.astype(float), scores, kernel)
    np.testing.assert_allclose(e.weights, fit.coef_, atol=2e-4)


def test_only_random_centres_follow_the_seed():
    def clusters(centres, seed):
        return explain(random_model(), blob(), seed=seed, centres=centres).cluster_of_point.tolist()

    assert clusters("farthest", 0) == clusters("farthest", 1)
    assert clusters("random", 0) == clusters("random", 0) != clusters("random", 1)


def test_all_classes_come_from_one_set_of_samples():
    network, clouds = random_model().network, []

    def logits(batch):
        clouds.extend(batch)
        return [network.encode(cloud).logits for cloud in batch]

    model = wrap_model(logits, CLASSES)
    clouds.clear()
    found = explain_classes(model, blob(), clusters=16, samples=128)
    assert len(clouds) == 128 + 1
    for name in CLASSES:
        alone = explain(model, blob(), clusters=16, samples=128, target=name)
        np.testing.assert_array_equal(found[name].weights, alone.weights)
