import numpy as np
import pytest
import torch
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from source_pointnets import WithTransforms, as_if_trained
from torch import nn

from lime3d_ros import Lime3dError, explain, wrap_model
from lime3d_ros.errors import CloudError, ModelError
from lime3d_ros.model.masks import Masks

NAMES = ["long", "wide", "tall"]
RNG = np.random.default_rng(0)
TALL = RNG.normal(size=(90, 3)) * [0.1, 0.1, 1]
CLUSTERS = np.arange(90) ** 2 % 7 % 4
KEEP = np.array([[1, 1, 1, 1], [1, 0, 0, 0], [0, 1, 1, 0], [1, 0, 1, 0], [0, 1, 0, 0]], bool)


class MeanPool(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.layers = nn.Sequential(nn.Linear(3, 8), nn.Tanh(), nn.Dropout(0.5), nn.Linear(8, 3))

    def forward(self, points):
        return self.layers(points).mean(dim=1)


def extents(clouds):
    return np.ptp(clouds, axis=1)


@pytest.fixture(scope="module")
def forest():
    classes = np.arange(60) % 3
    clouds = RNG.normal(size=(60, 50, 3)) * (0.1 + np.eye(3)[classes, None])
    steps = FunctionTransformer(extents), RandomForestClassifier(8, random_state=0)
    return make_pipeline(*steps).fit(clouds, np.array(NAMES)[classes])


def masked_scores(model):
    inputs = model.preprocessing.prepare(TALL).inputs
    remaining = [inputs[keep[CLUSTERS]] for keep in KEEP]
    return model.network.encode(inputs).scorer(CLUSTERS, 4)(Masks(KEEP)), remaining


def test_masked_scores_are_exact_for_a_network_that_does_not_max_pool():
    module = MeanPool()
    scores, remaining = masked_scores(wrap_model(module, NAMES))
    assert module.training
    expected = [module.eval()(torch.from_numpy(cloud)[None])[0].detach() for cloud in remaining]
    np.testing.assert_allclose(scores, np.array(expected), atol=1e-6)


def test_a_torch_module_has_gradients():
    explanation = explain(wrap_model(MeanPool(), NAMES), TALL, method="saliency")
    assert np.abs(explanation.point_attributions).max() > 0


def test_channels_first_and_further_outputs():
    source = as_if_trained(WithTransforms())
    model = wrap_model(source, "abcde", channels_first=True)
    expected = source(torch.tensor(TALL - TALL.mean(axis=0)).float().T[None])[0].exp().detach()
    np.testing.assert_allclose(model.classify(TALL).probabilities, expected[0], atol=1e-5)


def test_torch_probabilities_give_the_same_label_as_their_logits():
    softmax = wrap_model(nn.Sequential(MeanPool(), nn.Softmax(1)), NAMES, output="probabilities")
    expected = wrap_model(MeanPool(), NAMES).classify(TALL).probabilities
    np.testing.assert_allclose(softmax.classify(TALL).probabilities, expected, atol=1e-6)


def test_a_pipeline_without_gradients_is_explained(forest):
    model = wrap_model(forest, forest.classes_)
    explanation = explain(model, TALL, clusters=8, samples=64)
    assert explanation.class_name == "tall"
    assert np.isfinite(explanation.weights).all()
    with pytest.raises(Lime3dError, match="needs gradients"):
        explain(model, TALL, method="saliency")
    with pytest.raises(ModelError, match="not a torch module"):
        model.to_torch()


def test_the_points_that_decide_get_the_largest_weight():
    points = np.vstack([RNG.normal(0, 0.1, (80, 3)), RNG.normal([0, 0, 3], 0.01, (10, 3))])
    explanation = explain(wrap_model(extents, NAMES), points, clusters=4)
    assert explanation.weights.argmax() == explanation.cluster_of_point[-1]


def test_class_names_in_another_order_than_the_classifier_s_are_refused(forest):
    with pytest.raises(ModelError, match="order: long, tall, wide"):
        wrap_model(forest, NAMES)


@pytest.mark.parametrize(("batch", "expected"), [(None, [5]), (2, [2, 2, 1])])
def test_fixed_points_repeat_and_share_batches(batch, expected):
    shapes = []

    def classifier(clouds):
        shapes.append(clouds.shape)
        return extents(clouds)

    model = wrap_model(classifier, NAMES, points=128, fixed_points=True, batch=batch)
    shapes.clear()
    scores, remaining = masked_scores(model)
    assert shapes == [(size, 128, 3) for size in expected]
    np.testing.assert_array_equal(scores, [np.ptp(cloud, axis=0) for cloud in remaining])


@pytest.mark.parametrize("fields", ["intensity", ["intensity"]])
def test_further_fields_reach_the_classifier(fields):
    model = wrap_model(lambda clouds: clouds.max(axis=1)[:, 2:], ["dark", "bright"], fields=fields)
    assert model.classify(np.c_[TALL, np.full(90, 200)]).class_name == "bright"
    with pytest.raises(CloudError, match="x, y, z, intensity"):
        model.classify(TALL)


def test_ids_tell_models_apart_and_repeat():
    changed = MeanPool()
    changed.layers[0].bias.data += 1e-3
    classifiers = [MeanPool(), changed, extents, lambda clouds: clouds.max(axis=1)]
    ids = [wrap_model(classifier, NAMES).model_id for classifier in classifiers * 2]
    assert ids[:4] == ids[4:]
    assert len({*ids, wrap_model(extents, NAMES, min_probability=0.5).model_id}) == 5


@pytest.mark.parametrize(
    ("classifier", "options", "cause"),
    [
        ("net.pth", {}, "not callable"),
        (extents, {"output": "scores"}, "logits or probabilities"),
        (extents, {"output": "probabilities"}, "do not sum to 1"),
        (lambda clouds: np.full((len(clouds), 3), 1 / 3), {}, "are probabilities"),
        (extents, {"batch": 0}, "1 or more"),
        (extents, {"device": "cuda"}, "torch modules only"),
        (MeanPool(), {"device": "cuda:99"}, "'cuda:99' is not available"),
        (extents, {"channels_first": True}, r"3 class names need \(4, 3\)"),
        (lambda clouds: extents(clouds) * np.nan, {}, "not finite"),
        (lambda clouds: clouds.missing, {}, "failed on input.*AttributeError"),
    ],
)
def test_mistakes_show_at_once(classifier, options, cause):
    with pytest.raises(ModelError, match=cause):
        wrap_model(classifier, NAMES, **options)


def test_a_module_and_its_input_move_to_the_device():
    # The meta device stands in for a GPU: it also refuses to mix with CPU tensors.
    adapter = wrap_model(MeanPool(), NAMES).to_torch().on("meta")
    seen = []

    def to_host(module, inputs, scores):
        seen.extend([inputs[0].device.type, scores.device.type])
        return torch.zeros(scores.shape)

    adapter.module.register_forward_hook(to_host)
    assert adapter.predict(np.ones((2, 5, 3), "f4")).shape == (2, 3)
    assert seen == ["meta", "meta"]
