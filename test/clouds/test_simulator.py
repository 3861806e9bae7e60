import numpy as np
import pytest

from lime3d_ros.clouds.simulator.lidar import Body, Lidar, ranges_to, yaw_matrix
from lime3d_ros.clouds.simulator.samples import SHAPES, sample_box, sample_object
from lime3d_ros.clouds.simulator.scenery import jumble
from lime3d_ros.clouds.simulator.solids import box, cast, ellipsoid, rod
from lime3d_ros.clouds.simulator.street import LOOP_S, SimulatorSettings, Street

ORIGIN = np.zeros(3)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def marched(inside, rays):
    """Walk along each ray in millimetres until a point is inside."""
    steps = np.arange(0, 6, 1e-3)
    hits = inside(*(rays[:, :, None] * steps))
    return np.where(hits.any(axis=1), steps[hits.argmax(axis=1)], np.inf)


@pytest.mark.parametrize(
    ("solid", "inside"),
    [
        (
            box((2, 4), (-1, 1), (-1, 1)).cut((2, 0.5, 0), (-1, 1, 0), mirror_y=True),
            lambda x, y, z: (abs(x - 3) < 1) & (abs(y) < np.minimum(1, x - 1.5)) & (abs(z) < 1),
        ),
        (ellipsoid((3, 0, 0), (1, 2, 0.5)), lambda x, y, z: (x - 3) ** 2 + y**2 / 4 + 4 * z**2 < 1),
        (
            rod((3, 0, -1), (3, 0, 0.5), 0.7),
            lambda x, y, z: (np.hypot(x - 3, y) < 0.7) & (z > -1) & (z < 0.5),
        ),
    ],
)
def test_casting_agrees_with_marching(solid, inside, rng):
    rays = rng.normal([[3], [0], [0]], 0.8, (3, 120))
    rays /= np.linalg.norm(rays, axis=0)
    ranges = cast([solid], ORIGIN, rays, rng)
    assert 20 < np.isfinite(ranges).sum() < 110
    np.testing.assert_allclose(ranges, marched(inside, rays), atol=2e-3)


def test_a_moved_solid_is_the_same_from_a_moved_sensor(rng):
    rays, offset = rng.normal(size=(3, 4000)), np.array([3.0, -2, 1])
    rays /= np.linalg.norm(rays, axis=0)
    for _ in range(12):
        solids = [solid.porous(1) for solid in jumble(rng)]
        moved, sensor = [solid.moved(offset) for solid in solids], np.array([0, -2, 1.5])
        expected = cast(solids, sensor, rays, rng)
        assert np.isfinite(expected).any()
        np.testing.assert_allclose(cast(moved, sensor + offset, rays, rng), expected, atol=1e-6)


def test_glass_lets_rays_through_to_what_is_behind(rng):
    solids = [box((x, x + 1), (-1, 1), (-1, 1)) for x in (2, 5)]
    ranges = cast([solids[0].porous(0.3), solids[1]], ORIGIN, np.tile([[1.0], [0], [0]], 2000), rng)
    assert set(ranges) == {2, 5}
    assert np.mean(ranges == 2) == pytest.approx(0.3, abs=0.04)


@pytest.mark.parametrize("bearing", [0, 1.5, np.pi, -2])
def test_the_window_holds_every_ray_that_hits(bearing, rng):
    lidar = Lidar(np.radians(np.linspace(-25, 15, 32)), 360)
    body, position = Body([box((-2, 2), (-1, 1), (0, 2.5))]), yaw_matrix(bearing) @ [5, 0, -1.8]
    every = np.indices((32, 360)).reshape(2, -1)
    hits = every[:, np.isfinite(ranges_to(body, position, 0.7, lidar.rays(*every), rng))]
    window = set(zip(*lidar.window(body, position, 0.7), strict=True))
    assert set(zip(*hits, strict=True)) <= window
    assert len(window) < 2 * hits.shape[1]


@pytest.mark.parametrize(
    ("name", "lengths", "heights"),
    [
        ("car", (3.2, 6.2), (1.3, 2.7)),
        ("large_vehicle", (5, 18.5), (2.2, 4.3)),
        ("pedestrian", (0.2, 1.5), (0.9, 2.3)),
        ("cyclist", (1.4, 2.6), (0.9, 2.2)),
    ],
)
def test_road_users_have_real_sizes(name, lengths, heights, rng):
    for _ in range(40):
        low, high = Body(SHAPES[name](rng)).bounds
        assert lengths[0] < high[0] - low[0] < lengths[1]
        assert heights[0] < high[2] < heights[1]


@pytest.mark.parametrize("name", SHAPES)
def test_samples_are_seeded_and_large_enough(name):
    for seed in range(12):
        points = sample_object(name, np.random.default_rng(seed), 40)
        again, ground = sample_box(SHAPES[name], np.random.default_rng(seed), 40)
        np.testing.assert_array_equal(points, again)
        assert len(points) >= 40
        assert np.isfinite(points).all()
        assert (ground[:, 2] < points[:, 2].min() + 0.15).all()


def test_a_box_holds_the_ground_under_its_object(rng):
    points, ground = max(
        (sample_box(SHAPES["car"], rng) for _ in range(5)), key=lambda pair: len(pair[1])
    )
    assert len(ground) > 10
    assert np.linalg.norm(ground - points.mean(axis=0), axis=1).max() < 5


def test_a_street_s_points_lie_in_their_true_boxes_or_on_the_ground():
    scan = Street(SimulatorSettings(beams=32)).scan(1.0)
    assert {true.class_name for true in scan.objects} == set(SHAPES)
    for true in scan.objects:
        points = scan.points[scan.object_of_point == true.object_id]
        assert (np.abs((points - true.centre) @ yaw_matrix(true.yaw)) < true.size / 2 + 0.1).all()
    assert np.ptp(scan.points[scan.object_of_point < 0, 2]) < 0.1


def test_a_street_is_seeded_moves_and_loops():
    def cars(time_s, seed=0):
        scan = Street(SimulatorSettings(16, seed)).scan(time_s)
        return np.array([true.centre for true in scan.objects if true.class_name == "car"])[:3]

    start = cars(0)
    np.testing.assert_allclose(cars(LOOP_S), start, atol=1e-6)
    assert not np.allclose(cars(1), start)
    assert not np.allclose(cars(0, seed=1), start)
