from collections import Counter

import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from lime3d_ros import read_cloud
from lime3d_ros.audit.truth.kitti import read_kitti
from lime3d_ros.clouds.axes import TO_Z_UP, from_z_up, to_z_up
from lime3d_ros.clouds.segmenter import SegmenterSettings, segment, segment_rows
from lime3d_ros.clouds.simulator import street
from lime3d_ros.clouds.simulator.lidar import yaw_matrix
from lime3d_ros.training.datasets import read_dataset

DEFAULTS = SegmenterSettings()
ROAD_USERS = ("car", "large_vehicle", "pedestrian", "cyclist")


def simulate(beams=64):
    return [
        street.Street(street.SimulatorSettings(beams=beams, seed=seed)).scan(3.0 * seed)
        for seed in range(3)
    ]


@pytest.fixture(scope="module")
def scans():
    return simulate()


def whole(points, objects):
    """Say of each object, given as rows, whether one segment is mostly it and most of it."""
    rows, ids = segment_rows(points, DEFAULTS)
    id_of_point = np.full(len(points), -1)
    id_of_point[rows] = ids
    verdicts = []
    for members in objects:
        found = id_of_point[members]
        shares = np.bincount(found[found >= 0], minlength=1)
        needed = max(0.5 * len(members), 0.8 * shares.sum(), 0.75 * np.sum(ids == shares.argmax()))
        verdicts.append(bool(shares.max() >= needed))
    return verdicts


def check_against_truth(scans, move=lambda points: points):
    verdicts = []
    for scan in scans:
        points, owner = move(scan.points), scan.object_of_point
        near = [it for it in scan.objects if np.hypot(*it.centre[:2]) < 25]
        users = [
            np.flatnonzero(owner == it.object_id) for it in near if it.class_name in ROAD_USERS
        ]
        verdicts += whole(points, [rows for rows in users if len(rows) >= 50])
        kept = owner[segment_rows(points, DEFAULTS)[0]]
        assert np.sum(kept < 0) < 0.01 * np.sum(owner < 0), "ground was taken for objects"
    assert len(verdicts) >= 15
    assert np.mean(verdicts) >= 0.7  # the others are split by their windows, or touch something


@pytest.mark.parametrize("beams", [16, 32, 64, 128])
def test_road_users_come_out_whole(beams):
    check_against_truth(simulate(beams))


@pytest.mark.parametrize(
    "rise",
    [
        pytest.param(lambda x, y: 0.15 * x, id="climb"),
        pytest.param(lambda x, y: -0.1 * y, id="camber"),
        pytest.param(lambda x, y: -0.1 * np.abs(x - 5), id="crest"),
        pytest.param(lambda x, y: 0.1 * np.abs(x + 5), id="dip"),
        pytest.param(lambda x, y: np.sin(x / 9) + 0.5 * np.cos(y / 7), id="hills"),
        pytest.param(lambda x, y: 0.15 * (np.abs(y) > 6), id="kerbs"),
    ],
)
def test_uneven_ground(scans, rise):
    check_against_truth(scans, lambda p: p + np.outer(rise(p[:, 0], p[:, 1]), [0, 0, 1]))


def test_a_tilted_sensor(scans):
    check_against_truth(scans, Rotation.from_euler("xy", [3, 6], degrees=True).apply)


@pytest.mark.parametrize("height_m", [0.4, 4.0])
def test_any_mounting_height(monkeypatch, height_m):
    monkeypatch.setattr(street, "_MOUNT_M", height_m)
    check_against_truth(simulate())


@pytest.mark.parametrize("origin", [(15, -10, 1.8), (691_000.5, 5_335_000.25, 520)])
def test_a_scan_in_an_odometry_or_map_frame(scans, origin):
    check_against_truth(scans, lambda points: points + np.array(origin))


def test_reflections_below_the_road_leave_it_ground(scans):
    def reflect(points):
        points = points.copy()
        points[::997, 2] -= 2.5
        return points

    check_against_truth(scans, reflect)


@pytest.mark.parametrize("up", TO_Z_UP)
def test_any_up_axis_gives_the_same_segments(scans, up):
    points = scans[0].points
    turned = segment(from_z_up(points, up).astype(np.float32), DEFAULTS, up)
    np.testing.assert_array_equal(to_z_up(turned.points, up), segment(points, DEFAULTS).points)


def floor_with_posts(*places):
    floor = np.mgrid[-12:12:0.2, -12:12:0.2, -1:0].reshape(3, -1).T
    post = np.mgrid[-0.1:0.1:3j, -0.1:0.1:3j, -0.6:0.8:15j].reshape(3, -1).T
    return np.vstack([floor, *(post + np.array([x, y, 0]) for x, y in places)])


def places_of(points, **settings):
    found = segment(points, SegmenterSettings(**settings))
    return sorted(tuple(it.mean(axis=0)[:2].round(1)) for it in found)


def test_the_robots_body_is_dropped():
    points = floor_with_posts((0.5, 0), (-2, 0), (0, 1.5), (4, 0))
    assert places_of(points) == [(-2, 0), (0, 1.5), (4, 0)]
    assert places_of(points, body_back_m=2.5) == [(0, 1.5), (4, 0)]
    assert places_of(points, body_front_m=4.5, body_side_m=2) == [(-2, 0)]
    assert len(places_of(points, body_side_m=0)) == 4


def test_in_a_map_frame_nothing_is_taken_for_the_robots_body():
    assert places_of(floor_with_posts((0, 0)) + np.array([5e6, 0, 0])) == [(5e6, 0)]


def test_range_is_measured_from_a_sensor_that_looks_one_way():
    points = floor_with_posts((-10, 0), (0, 0)) + np.array([13, 0, 0])
    assert places_of(points, max_range_m=6) == [(3, 0)]


def test_small_low_and_near_things_follow_the_settings():
    points = floor_with_posts((4, 0), (4, 0.8))
    assert len(places_of(points)) == 2
    assert len(places_of(points, voxel_m=0.8)) == 1
    assert places_of(points, min_points=200) == places_of(points, ground_clearance_m=2) == []


def test_further_columns_are_carried_along(scans):
    points = scans[0].points
    found = segment(np.column_stack([points, np.arange(len(points))]), DEFAULTS)
    np.testing.assert_array_equal(found.points[:, :3], points[found.points[:, 3].astype(int)])
    np.testing.assert_array_equal(found.ids, np.arange(len(found)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "points",
    [np.empty((0, 3)), [[5, 0, 0]], [[0.1, 0, 0]], [[5, 0, 0]] * 50, [[9e8, 0, 0], [-9e8, 0, 0]]],
)
def test_scans_without_objects(points):
    assert len(segment(np.array(points, np.float32), DEFAULTS)) == 0


@pytest.mark.filterwarnings("error")
def test_random_clouds_and_settings_give_well_formed_segments():
    rng = np.random.default_rng(0)
    for _ in range(40):
        points = rng.normal(0, 10 ** rng.uniform(-1, 2.5, 3), (rng.integers(1, 2000), 3))
        settings = SegmenterSettings(
            max_range_m=rng.choice([1, 80, 300]), voxel_m=rng.choice([0.08, 2]), min_points=3
        )
        rows, ids = segment_rows(points, settings)
        assert len(set(rows)) == len(rows)
        assert np.all(np.bincount(ids) >= 3)


def test_kittis_road_users_come_out_whole(data):
    verdicts = Counter()
    for scan, name, (*centre, length, width, height, yaw, _) in read_kitti(data / "kitti/label_2")[
        1
    ]:
        points = read_cloud(data / "kitti" / "velodyne" / f"{scan}.bin")
        local = (points - centre) @ yaw_matrix(yaw) - [0, 0, 0.1]
        rows = np.flatnonzero(
            np.all(abs(local) < [length / 2 + 0.1, width / 2 + 0.1, height / 2], 1)
        )
        if name != "Misc" and len(rows) >= 30:
            verdicts.update(whole(points, [rows]))
    print(f"{verdicts[True]} of {verdicts.total()}")
    assert verdicts.total() == 6
    assert verdicts[True] >= 5  # the sixth, a car at 34 m, joins what stands beside it


def test_sydneys_road_users_come_out_whole(data):
    """With -s this prints the figures of docs/inputs.md."""
    kinds = dict.fromkeys(("car", "4wd", "ute", "van", "bus", "truck"), "vehicles")
    kinds |= dict.fromkeys(("bicycle", "biker", "cyclist", "scooter"), "two-wheelers")
    kinds |= {"pedestrian": "pedestrians"}
    examples = [it for it in read_dataset(data / "sydney") if it.class_name in kinds]
    verdicts = {kind: [] for kind in kinds.values()}
    for path in sorted(data.glob("sydney/scans/*.npy")):
        points = to_z_up(read_cloud(path), "z_down")
        inside = [it for it in examples if it.name.endswith(f"{path.stem[4:]}.bin")]
        objects = []
        for it in inside:
            low, high = it.points.min(axis=0) - 0.2, it.points.max(axis=0) + 0.2
            near = np.flatnonzero((points[:, 0] > low[0]) & (points[:, 0] < high[0]))
            gap = cKDTree(it.points).query(points[near], distance_upper_bound=0.12)[0]
            objects.append(near[np.isfinite(gap)])
        for it, rows, verdict in zip(inside, objects, whole(points, objects), strict=True):
            if len(rows) >= 30:
                verdicts[kinds[it.class_name]].append(verdict)
    print({kind: f"{sum(found)} of {len(found)}" for kind, found in verdicts.items()})
    assert np.mean(verdicts["vehicles"]) > 0.88
    assert np.mean(verdicts["pedestrians"]) > 0.82
    assert np.mean(verdicts["two-wheelers"]) > 0.55


def test_consecutive_real_scans_give_steady_segments(data):
    for path in sorted(data.glob("street-sequence/*.pcd")):
        points = read_cloud(path)
        found = segment(points, DEFAULTS)
        assert 50 <= len(found) <= 95
        road = np.all(np.abs(found.points[:, :2]) < [15, 1.2], axis=1) & (found.points[:, 2] < -1.6)
        assert road.sum() < 20
