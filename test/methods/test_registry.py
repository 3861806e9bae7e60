"""What every method promises."""

import json
from dataclasses import replace

import numpy as np
import pytest
from method_cases import blob, random_model

from lime3d_ros import Explanation, Lime3dError, explain
from lime3d_ros.cli.main import main
from lime3d_ros.methods.registry import METHODS
from lime3d_ros.methods.settings import ExplainSettings
from lime3d_ros.model.file import save_model

VARIANTS = [{"method": name} for name in METHODS] + [{"method": "occlusion", "cube": 0.2}]
every_method = pytest.mark.parametrize("options", VARIANTS, ids=str)


@every_method
@pytest.mark.parametrize("budget_ms", [None, 0.001, 5, 10_000])
def test_the_recorded_counts_give_the_same_result_again(options, budget_ms):
    model, points = random_model(), blob(300)
    e = explain(model, points, seed=3, budget_ms=budget_ms, **options)
    recorded = replace(e.settings, clusters=e.clusters, samples=e.samples, target=e.class_name)
    again = explain(model, points, **vars(recorded))
    # A budget's small first steps are scored in other batches, which BLAS may round differently.
    np.testing.assert_allclose(again.weights, e.weights, rtol=0, atol=1e-5 if budget_ms else 0)
    np.testing.assert_array_equal(again.cluster_of_point, e.cluster_of_point)
    assert (again.verdict, again.samples) == (e.verdict, e.samples)


@every_method
@pytest.mark.parametrize(
    "points",
    [blob(2), blob(3), blob(9), blob(2).repeat(20, axis=0), blob(50) * [1, 0, 0], blob(1500)],
    ids=["2", "3", "9", "repeated", "line", "thinned"],
)
def test_any_object_with_a_shape_gets_a_finite_weight_per_point(options, points):
    e = explain(random_model(), points, **options)
    assert isinstance(e, Explanation)
    assert e.point_attributions.shape == (min(len(points), 1024),)
    assert np.isfinite(e.point_attributions).all()
    assert not np.isnan(e.standard_errors).any()
    assert set(e.cluster_of_point) == set(range(e.clusters))


@every_method
def test_where_an_object_stands_does_not_matter(options):
    points = np.round(blob() * 1024) / 1024  # so that the shift is exact
    here, there = (explain(random_model(), points + shift, **options) for shift in (0, 2**20))
    np.testing.assert_allclose(here.point_attributions, there.point_attributions, atol=1e-4)


@every_method
def test_the_command_line_gives_what_python_does(options, tmp_path, capsys):
    model, points = random_model(), blob().astype("f4")
    np.save(tmp_path / "object.npy", points)
    save_model(model, tmp_path / "model.npz")
    flags = [f"--{name}={value}" for name, value in options.items()]
    paths = [str(tmp_path / "object.npy"), f"--model={tmp_path / 'model.npz'}"]
    assert main(["explain", *paths, "--json", *flags]) == 0
    [record] = json.loads(capsys.readouterr().out)["objects"]
    assert record["method"] == options["method"]
    own = {n: record[n] for n in ("method", "score", "target", "clusters", "samples", "seed")}
    for settings in (options, record["options"] | own):
        np.testing.assert_allclose(record["weights"], explain(model, points, **settings).weights)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "shap"}, "method must be one of lime, kernel_shap"),
        ({"clusters": 1}, "clusters must be 2 or more"),
        ({"clusters": 1025}, "clusters must be from 0 to 1024"),
        ({"clusters": 1024, "samples": 40_000}, "clusters x samples"),
        ({"method": "integrated_gradients", "samples": 5000}, "at most 4096"),
    ],
)
def test_settings_past_a_limit_are_refused(options, message):
    with pytest.raises(Lime3dError, match=message):
        ExplainSettings(**options)
