import numpy as np
import pytest
from method_cases import blob, class_logit, inputs_of, mast, random_model, span_model

from lime3d_ros import Lime3dError, explain
from lime3d_ros.methods.occlusion import FewRemoved


@pytest.mark.parametrize("options", [{}, {"pooled_relu": False}, {"tnet": True}])
def test_a_weight_is_the_fall_of_the_score_without_its_cluster(options):
    model = random_model(**options)
    e = explain(model, blob(), "occlusion", 20, score="logit")
    inputs = inputs_of(model, e)
    without = [class_logit(model, e, inputs[e.cluster_of_point != c]) for c in range(20)]
    falls = class_logit(model, e, inputs) - np.array(without)
    np.testing.assert_allclose(e.weights, falls, atol=1e-4)
    assert (e.samples, e.verdict) == (21, "reliable")


@pytest.mark.parametrize("cube", [0.1, 0.25, 0.3, 0.5])
def test_the_sliding_cube_equals_captums_occlusion_of_a_grid(cube):
    attr, torch = pytest.importorskip("captum.attr"), pytest.importorskip("torch")
    model = random_model()
    e = explain(model, blob(60), "occlusion", score="logit", cube=cube)
    inputs = inputs_of(model, e)
    offsets = inputs.astype(float) - inputs.min(axis=0)
    # A margin of one cell lets the cube overhang the object on every side.
    cells = 1 + (offsets / (offsets.max() * cube / 2 + 1e-9)).astype(int)

    def score(grid):
        return torch.tensor([class_logit(model, e, inputs[grid[0].numpy()[tuple(cells.T)] > 0])])

    grid = attr.Occlusion(score).attribute(torch.ones(1, *cells.max(axis=0) + 2), (2, 2, 2))
    np.testing.assert_allclose(e.point_attributions, grid[0].numpy()[tuple(cells.T)], atol=1e-4)


@pytest.mark.parametrize("options", [{"clusters": 8}, {"cube": 0.2}])
def test_only_the_ends_of_a_mast_make_it_tall(options):
    weights = explain(span_model(), mast(), "occlusion", **options).point_attributions
    assert min(weights[0], weights[-1]) > 0.3
    assert not weights[40:-40].any()


@pytest.mark.parametrize("seed", range(20))
def test_the_ranked_maximum_equals_the_plain_one(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(-3, 3, (rng.integers(2, 12), 9)).astype("f4")  # with ties
    keep = rng.random((30, len(values))) < rng.random()
    keep[np.arange(30), rng.integers(len(values), size=30)] = True
    expected = [values[row].max(axis=0) for row in keep]
    np.testing.assert_array_equal(FewRemoved(keep).maximum(values), expected)


@pytest.mark.parametrize("cube", [0.01, 0.6])
def test_a_cube_out_of_range_is_refused(cube):
    with pytest.raises(Lime3dError, match="cube must be"):
        explain(random_model(), blob(), "occlusion", cube=cube)
