import numpy as np
import pytest

from lime3d_ros.clouds.cloud import Cloud
from lime3d_ros.clouds.files import cloud_files, load_cloud
from lime3d_ros.clouds.segments import (
    ID_FIELDS,
    MAX_OBJECTS,
    Segments,
    find_id_field,
    input_kind,
    split_by_id,
)
from lime3d_ros.errors import CloudError
from lime3d_ros.training.datasets import read_dataset


def cloud_of(points, **fields):
    columns = dict(zip("xyz", np.array(points, float).T, strict=True))
    return Cloud.from_columns(columns | {name: np.array(data) for name, data in fields.items()})


def line(count):
    return np.outer(np.arange(1, count + 1), [0.1, 0.1, 0.1])


@pytest.mark.parametrize("dtype", ["u1", "u4", ">u2", "i4", "f4", "f8"])
def test_splitting_matches_selecting_each_id(dtype):
    rng = np.random.default_rng(0)
    points, ids = rng.normal(size=(300, 3)), rng.choice([0, 3, 7, 200], 300).astype(dtype)
    segments = split_by_id(cloud_of(points, intensity=ids), "intensity")
    assert segments.ids.tolist() == [0, 3, 7, 200]
    np.testing.assert_array_equal(segments.id_of_point, np.sort(ids))
    for segment_id, found in zip(segments.ids, segments, strict=True):
        np.testing.assert_array_equal(found, points[ids == segment_id])


def test_negative_and_nan_ids_belong_to_no_object():
    cloud = cloud_of(line(4), label=[-1, 5, np.nan, 5], ring=[1, 2, 3, 4])
    (only,) = split_by_id(cloud, "label", ["ring"])
    assert only[:, 3].tolist() == [2, 4]
    assert len(split_by_id(cloud_of(line(2), label=[-1, -1]), "label")) == 0


@pytest.mark.parametrize("value", [0.5, 2**32, np.inf])
def test_a_field_of_other_numbers_holds_no_ids(value):
    with pytest.raises(CloudError, match="'intensity' holds no ids"):
        split_by_id(cloud_of(line(2), intensity=[1, value]), "intensity")


def test_the_limit_on_objects():
    assert len(Segments.group(line(MAX_OBJECTS), np.arange(MAX_OBJECTS))) == MAX_OBJECTS
    with pytest.raises(CloudError, match="10,001 objects; the limit is 10,000"):
        Segments.group(line(MAX_OBJECTS + 1), np.arange(MAX_OBJECTS + 1))


def test_joined_objects_come_back_in_order():
    segments = Segments.join([line(2), -line(3)])
    assert segments.ids.tolist() == [0, 1]
    assert [points.tolist() for points in segments] == [line(2).tolist(), (-line(3)).tolist()]


def test_the_id_field_is_the_named_one_or_the_first_known():
    assert find_id_field(["id", "label"]) == "label"
    assert find_id_field(["id", "label"], "intensity") == "intensity"
    assert find_id_field(["rgb", "intensity"]) is None


@pytest.mark.parametrize("name", ID_FIELDS)
def test_a_cloud_with_ids_holds_segments(name):
    assert input_kind(cloud_of(line(400), **{name: np.arange(400) // 100})) == "segments"


def test_width_tells_a_scan_from_an_object():
    assert input_kind(cloud_of(line(400))) == "scan"
    assert input_kind(cloud_of(line(180))) == "object"


def test_a_room_around_the_sensor_is_a_scan_but_a_bus_is_not():
    box = np.random.default_rng(0).uniform(-0.5, 0.5, (6000, 3))
    askew = np.array([[1, 1, 0], [-1, 1, 0], [0, 0, 2**0.5]]) / 2**0.5
    assert input_kind(cloud_of(box * [12, 9, 3])) == "scan"
    assert input_kind(cloud_of(box * [12, 9, 3] + [15, 0, 0])) == "object"
    assert input_kind(cloud_of(box * [18, 2.5, 3] @ askew)) == "object"


def test_real_scans_and_objects_are_told_apart(data):
    assert {input_kind(load_cloud(path)) for path in cloud_files(data / "sensors")} == {"scan"}
    objects = [it.points for it in read_dataset(data / "sydney") if it.class_name != "building"]
    assert {input_kind(cloud_of(points)) for points in objects} == {"object"}
