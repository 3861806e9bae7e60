import numpy as np
import pytest
from method_cases import blob, random_model

from lime3d_ros.model.masks import Masks
from lime3d_ros.model.pointnet import cluster_maxima


def forward(weights, points):
    """The slow twin: a plain float64 forward pass."""
    points = points.astype(np.float64)
    if weights.input_tnet:
        turn = forward(weights.input_tnet, points).reshape(3, 3)
        points = np.column_stack([points[:, :3] @ turn, points[:, 3:]])
    for index, layer in enumerate(weights.point):
        points = points @ layer.weight + layer.bias
        if weights.pooled_relu or index < len(weights.point) - 1:
            points = np.maximum(points, 0)
        if index == 0 and weights.feature_tnet:
            points = points @ forward(weights.feature_tnet, points).reshape(points.shape[1], -1)
    values = points.max(axis=0)
    for layer in weights.head[:-1]:
        values = np.maximum(values @ layer.weight + layer.bias, 0)
    return values @ weights.head[-1].weight + weights.head[-1].bias


def with_feature_tnet(model):
    from dataclasses import replace

    from lime3d_ros.model.file import pointnet_model
    from lime3d_ros.model.pointnet import Layer, Weights

    rng = np.random.default_rng(5)

    def layer(rows, columns, scale, bias=0):
        weight = rng.normal(0, scale, (rows, columns)).astype("f4")
        return Layer(weight, np.zeros(columns, "f4") + np.float32(bias))

    head = [layer(12, 8, 0.3), layer(8, 256, 0.03, np.eye(16).ravel())]
    weights = replace(model.network.weights, feature_tnet=Weights([layer(16, 12, 0.3)], head))
    return pointnet_model(weights, model.class_names, model.preprocessing)


NETWORKS = {
    "plain": lambda model: random_model(),
    "shipped": lambda model: model,
    "negative_features": lambda model: random_model(pooled_relu=False),
    "input_tnet": lambda model: random_model(tnet=True),
    "feature_tnet": lambda model: with_feature_tnet(random_model()),
    "both_tnets": lambda model: with_feature_tnet(random_model(pooled_relu=False, tnet=True)),
}


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("clusters", [3, 37])
def test_masked_scores_equal_forward_passes_on_the_remaining_points(model, name, clusters):
    model, rng = NETWORKS[name](model), np.random.default_rng(clusters)
    inputs = model.preprocessing.prepare(blob(200)).inputs
    cluster = rng.permutation(200) % clusters
    keep = rng.random((20, clusters)) < 0.5
    keep[np.arange(20), rng.integers(clusters, size=20)] = True
    encoded = model.network.encode(inputs)
    found = encoded.scorer(cluster, clusters)(Masks(keep))
    expected = [forward(model.network.weights, inputs[mask[cluster]]) for mask in keep]
    np.testing.assert_allclose(found, expected, atol=2e-4)
    for whole in (encoded.logits, model.network.encode(inputs).logits):
        np.testing.assert_allclose(whole, forward(model.network.weights, inputs), atol=2e-4)


@pytest.mark.parametrize("name", NETWORKS)
def test_the_torch_twin_gives_the_same_logits(model, name):
    torch = pytest.importorskip("torch")
    model = NETWORKS[name](model)
    inputs = model.preprocessing.prepare(blob()).inputs
    logits = model.to_torch()(torch.from_numpy(inputs)[None]).detach().numpy()[0]
    np.testing.assert_allclose(logits, forward(model.network.weights, inputs), atol=2e-4)


@pytest.mark.parametrize("seed", range(20))
def test_cluster_maxima_for_any_sizes(seed):
    rng = np.random.default_rng(seed)
    clusters = int(rng.integers(1, 60))
    cluster = rng.permutation(np.repeat(np.arange(clusters), rng.geometric(0.15, clusters)))
    features = rng.normal(size=(len(cluster), 5)).astype("f4")
    expected = [features[cluster == index].max(axis=0) for index in range(clusters)]
    np.testing.assert_array_equal(cluster_maxima(features, cluster, clusters), expected)
