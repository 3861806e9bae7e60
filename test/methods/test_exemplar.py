import numpy as np
import pytest
from method_cases import CLASSES, blob, random_model, span_model

from lime3d_ros import Lime3dError, explain
from lime3d_ros.clouds.axes import from_z_up
from lime3d_ros.clouds.simulator.samples import sample_object
from lime3d_ros.methods.alignment import nearest_after_shift


def wedge(length=4.0):
    """Give a shape that no turn or mirror maps onto itself."""
    x, y, z = np.random.default_rng(0).random((3, 400))
    return np.column_stack([length * x**2, 1.5 * y**2, z * (1 + x)]) + 3


def library(folder, up="z_up", **examples):
    for name, clouds in examples.items():
        (folder / name).mkdir(exist_ok=True)
        for number, cloud in enumerate(clouds):
            np.save(folder / name / f"{number}.npy", from_z_up(cloud, up))
    return {"method": "exemplar", "target": "car", "library": str(folder), "up": up}


def turned(points, yaw):
    cos, sin = np.cos(yaw), np.sin(yaw)
    return points @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) + [30, -20, 2]


@pytest.mark.parametrize("up", ["z_up", "y_down"])
@pytest.mark.parametrize("yaw", [0, 1, 3])
def test_the_part_that_the_nearest_example_lacks_counts_most_against(tmp_path, yaw, up):
    options = library(tmp_path, up, car=[blob(), wedge() * [1, -1, 1], wedge(9)])
    aerial = np.linspace([4, 3.5, 5.6], [4, 3.5, 6], 8)
    points = from_z_up(turned(np.vstack([wedge(), aerial]), yaw), up)
    e = explain(random_model(up="y_up"), points, neighbours=1, **options)
    assert e.weights[400:].max() < -0.5
    assert -0.05 < e.weights[:400].min() <= e.weights.max() <= 0
    assert e.details["mean_distance"] == pytest.approx(-e.weights.mean())


def test_nearer_examples_weigh_more(tmp_path):
    def alone(length):
        (tmp_path / str(length)).mkdir()
        options = library(tmp_path / str(length), car=[wedge(length)])
        return explain(random_model(), wedge(), **options).weights

    near, far = alone(4.4), alone(8)
    both = explain(random_model(), wedge(), **library(tmp_path, car=[wedge(8), wedge(4.4)]))
    assert near.mean() > far.mean()
    shares = 1 / np.array([near.mean(), far.mean()])
    np.testing.assert_allclose(both.weights, shares @ [near, far] / shares.sum(), atol=1e-6)
    assert both.samples == 2
    assert both.details["nearest_distance"] == pytest.approx(-near.mean())


def test_most_objects_are_nearest_to_the_simulated_examples_of_their_own_class():
    model, rng, right = random_model(), np.random.default_rng(5), []
    for name in CLASSES * 5:
        points = sample_object(name, rng, 100)
        found = {c: explain(model, points, "exemplar", target=c) for c in CLASSES}
        right.append(min(found, key=lambda c: found[c].details["mean_distance"]) == name)
        assert found[name].samples == 5
    assert np.mean(right) >= 0.8


def test_examples_of_few_points_stand_beside_large_ones(tmp_path):
    small = wedge()[:30]
    options = library(tmp_path, car=[blob(20), small, wedge(9)])
    assert explain(random_model(), small, neighbours=1, **options).details["mean_distance"] < 1e-5


def test_an_example_added_to_the_folder_is_used(tmp_path):
    model = random_model()
    before = explain(model, wedge(), **library(tmp_path, car=[blob()]))
    after = explain(model, wedge(), **library(tmp_path, car=[blob(), wedge()]))
    assert (before.verdict, after.verdict) == ("reliable", "no_signal")


def test_without_a_target_a_gap_in_the_library_shows_at_once(tmp_path):
    best = random_model().classify(wedge()).class_name
    options = library(tmp_path, **{best: [blob()]}) | {"target": None}
    with pytest.raises(Lime3dError, match=r"the library has no examples of .*no folder"):
        explain(random_model(), wedge(), **options)


@pytest.mark.parametrize(
    ("examples", "message"),
    [([], "car: found no cloud files"), ([blob(), np.ones((5, 3))], r"1\.npy: all 5 points")],
)
def test_an_unusable_library_is_named(tmp_path, examples, message):
    with pytest.raises(Lime3dError, match=message):
        explain(random_model(), wedge(), **library(tmp_path, car=examples))


def test_a_class_that_is_not_simulated_asks_for_a_library():
    with pytest.raises(Lime3dError, match="no examples of 'short'; set library"):
        explain(span_model(), wedge(), "exemplar")


def test_alignment_undoes_a_small_shift():
    points = blob(100)
    distances, rows = nearest_after_shift(points + np.array([0.1, -0.05, 0.05]), points[::-1])
    assert distances.max() < 1e-3
    assert rows.tolist() == list(range(99, -1, -1))
