"""Saliency, guided backpropagation and integrated gradients, in numpy and through torch."""

import subprocess
import sys

import numpy as np
import pytest
from method_cases import CLASSES, blob, class_logit, inputs_of, random_model, span_model

from lime3d_ros import Lime3dError, explain, wrap_model
from lime3d_ros.methods.scores import SCORES

torch = pytest.importorskip("torch")
attr = pytest.importorskip("captum.attr")
pytestmark = pytest.mark.filterwarnings("ignore:Setting backward hooks")

MODELS = {
    "plain": random_model,
    "no pooled ReLU, y up": lambda: random_model(pooled_relu=False, up="y_up"),
    "T-Net": lambda: random_model(tnet=True),
    "torch module": lambda: wrap_model(random_model().to_torch(), CLASSES),
    "fixed size": lambda: wrap_model(
        random_model().to_torch(), CLASSES, points=200, fixed_points=True, batch=3
    ),
}


class Score(torch.nn.Module):
    """An explanation's score, written out in torch."""

    def __init__(self, model, explanation):
        super().__init__()
        self.network, self.score = model.to_torch(), explanation.settings.score
        self.target = model.class_index(explanation.class_name)

    def forward(self, points):
        logits = self.network(points)
        p = logits.double().softmax(dim=1)[:, self.target]
        scores = {"probability": p, "log_probability": p.log(), "log_odds": (p / (1 - p)).log()}
        return scores.get(self.score, logits[:, self.target])


def captum(peer, model, e, **options):
    inputs = torch.from_numpy(inputs_of(model, e))[None].requires_grad_()
    found = peer(Score(model, e)).attribute(inputs, **options)
    return found[0, :, :3].sum(dim=1).detach().numpy()


def assert_same(e, expected):
    assert expected.any()
    np.testing.assert_allclose(e.point_attributions, expected, atol=1e-3 * np.abs(expected).max())


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(
    ("method", "peer", "options"),
    [("saliency", attr.Saliency, {"abs": False}), ("guided_backprop", attr.GuidedBackprop, {})],
)
def test_one_gradient_equals_captums_summed_over_the_axes(method, peer, options, name, score):
    model = MODELS[name]()
    e = explain(model, blob(), method, score=score, target="pole")
    assert_same(e, captum(peer, model, e, **options))
    assert e.clusters == len(e.points)


@pytest.mark.parametrize("name", MODELS)
def test_integrated_gradients_equal_captums(name):
    model = MODELS[name]()
    e = explain(model, blob(), "integrated_gradients", samples=40)
    assert_same(e, captum(attr.IntegratedGradients, model, e, n_steps=40, method="riemann_middle"))


@pytest.mark.parametrize("fields", ["", "intensity"])
@pytest.mark.parametrize("seed", range(3))
def test_integrated_gradients_are_complete(seed, fields):
    model = random_model(seed, fields=fields)
    points = np.column_stack([blob(), np.linspace(0, 1, 160)])[:, : 3 + len(model.fields)]
    e = explain(model, points, "integrated_gradients", samples=512, score="logit")
    inputs = inputs_of(model, e)
    at_origin = inputs * np.array([0, 0, 0, 1], "f4")[: inputs.shape[1]]
    assert e.intercept == pytest.approx(class_logit(model, e, at_origin), abs=1e-5)
    gap = e.intercept + e.weights.sum() - class_logit(model, e, inputs)
    assert abs(gap) < 0.003 * np.abs(e.weights).sum()
    assert e.details["completeness_gap"] == pytest.approx(gap, abs=1e-5)


def test_the_errors_of_integrated_gradients_are_of_the_true_size():
    model, points = random_model(), blob()
    one, coarse, fine = (
        explain(model, points, "integrated_gradients", samples=n) for n in (1, 16, 1024)
    )
    ratio = np.linalg.norm(coarse.weights - fine.weights) / np.linalg.norm(coarse.standard_errors)
    assert 0.4 < ratio < 2.5
    assert one.verdict == "noisy"


def test_guidance_reaches_functional_relus_and_leaves_the_model_as_it_was():
    class Functional(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.network = random_model().to_torch()

        def forward(self, points):
            point, head = self.network.point, self.network.head
            pooled = point[2](point[0](points).relu()).amax(dim=1).relu()
            return head[2](torch.relu(head[0](pooled)))

    model = wrap_model(Functional(), CLASSES)
    with torch.inference_mode():
        for method in ("guided_backprop", "saliency"):
            assert_same(
                explain(model, blob(), method), explain(random_model(), blob(), method).weights
            )


class Pooled(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, points):
        return self.function(points).amax(dim=1)


@pytest.mark.parametrize(
    ("make", "method", "message"),
    [
        (span_model, "saliency", "needs gradients.*lime, kernel_shap"),
        (lambda: wrap_model(Pooled(torch.tanh), CLASSES), "guided_backprop", "with ReLUs"),
        (lambda: wrap_model(Pooled(torch.detach), CLASSES), "saliency", "gives no gradients"),
        (lambda: wrap_model(Pooled(lambda x: (x - x).sqrt()), CLASSES), "saliency", "not finite"),
    ],
)
def test_a_model_without_usable_gradients_is_told_so(make, method, message):
    with pytest.raises(Lime3dError, match=message):
        explain(make(), blob(), method)


def test_a_model_file_without_tnets_needs_no_torch():
    code = """
import sys, numpy as np
from lime3d_ros import explain, load_model
for method in ("saliency", "guided_backprop", "integrated_gradients"):
    explain(load_model(), np.random.RandomState(0).normal(size=(50, 3)), method)
sys.exit("torch" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
