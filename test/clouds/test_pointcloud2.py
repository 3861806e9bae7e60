import copy
import struct

import numpy as np
import pytest
from driver_layouts import LAYOUTS, bad_messages, build, coordinates, from_packed, point_field

from lime3d_ros.clouds.cloud import MAX_POINTS
from lime3d_ros.clouds.pointcloud2 import decode, pack
from lime3d_ros.clouds.segmenter import SegmenterSettings
from lime3d_ros.clouds.segments import InputSettings, input_kind
from lime3d_ros.clouds.simulator.street import SimulatorSettings, Street
from lime3d_ros.errors import CloudError
from lime3d_ros.pipeline.labelling import label_frame, segments_of

POINTS = np.random.default_rng(1).normal(0, 5, (203, 3)).astype(np.float32)


def slow_decode(message):
    """Unpack point by point, with struct."""
    codes = dict(zip(range(1, 9), "bBhHiIfd", strict=True))
    order = ">" if message.is_bigendian else "<"
    axes = [next(field for field in message.fields if field.name == axis) for axis in "xyz"]
    row_step = message.width * message.point_step
    if len(message.data) != message.height * row_step:
        row_step = message.row_step
    points = []
    for row, column in np.ndindex(message.height, message.width):
        start = row * row_step + column * message.point_step
        point = [
            struct.unpack_from(order + codes[axis.datatype], message.data, start + axis.offset)[0]
            for axis in axes
        ]
        if any(point) and all(abs(value) < 1e9 for value in point):
            points.append(point)
    return np.reshape(points, (-1, 3))


def labels_of(model, message, up="z_up", kind=None):
    cloud = decode(message)
    kind = kind or input_kind(cloud)
    segments = segments_of(cloud, kind, model, InputSettings(up=up), SegmenterSettings())
    return label_frame(model, segments, up)


@pytest.fixture(scope="module")
def scan():
    return Street(SimulatorSettings(beams=32)).scan(1.0)


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_its_points_and_is_left_unchanged(name):
    message = build(name, POINTS)
    before = copy.deepcopy(message)
    cloud = decode(message)
    np.testing.assert_array_equal(cloud.points, coordinates(name, POINTS))
    np.testing.assert_array_equal(cloud.points, slow_decode(message))
    assert cloud.dropped == message.height * message.width - len(POINTS)
    assert (cloud.dropped > 0) == (LAYOUTS[name].missing is not None)
    assert message == before
    assert not any(column.flags.writeable for column in cloud.columns.values())


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_labels_of_clean_objects(model, scan, name):
    for object_id in np.argsort(np.bincount(scan.object_of_point + 1)[1:])[-12::3]:
        points = scan.points[scan.object_of_point == object_id]
        clean = labels_of(model, build("clean", points))
        found = labels_of(model, build(name, points), LAYOUTS[name].up)
        assert found.class_names == clean.class_names
        np.testing.assert_allclose(found.probabilities, clean.probabilities, atol=1e-3)


# A scan in a map frame is cut on another grid, so test_segmenter.py holds it to the truth instead.
@pytest.mark.parametrize("name", [name for name in LAYOUTS if not any(LAYOUTS[name].origin)])
def test_every_layout_gives_the_labels_of_a_clean_scan(model, scan, name):
    clean = labels_of(model, build("clean", scan.points))
    found = labels_of(model, build(name, scan.points), LAYOUTS[name].up, "scan")
    assert len(clean) > 15
    assert found.class_names == clean.class_names
    np.testing.assert_array_equal(found.segments.counts, clean.segments.counts)


def test_fields_follow_the_valid_points():
    ids = np.arange(len(POINTS))
    cloud = decode(build("pcl_label", POINTS, ids))
    np.testing.assert_array_equal(cloud.with_fields(["label"]), np.column_stack([POINTS, ids]))
    with pytest.raises(CloudError, match=r"no field 'ring' \(its fields: x, y, z, label\)"):
        cloud.field("ring")


def test_the_last_row_may_lack_its_padding():
    message = build("padded_rows", POINTS)
    message.data = message.data[: -LAYOUTS["padded_rows"].row_padding]
    np.testing.assert_array_equal(decode(message).points, POINTS)


@pytest.mark.parametrize("container", [bytes, bytearray, np.array])
def test_data_may_be_any_buffer(container):
    message = build("hesai", POINTS)
    message.data = container(message.data)
    np.testing.assert_array_equal(decode(message).points, POINTS)


def test_a_real_serialised_cloud_decodes(data):
    from rosbags.typesys import Stores, get_typestore

    raw = (data / "bags" / "step26-pointcloud2.cdr").read_bytes()
    message = get_typestore(Stores.ROS2_HUMBLE).deserialize_cdr(raw, "sensor_msgs/msg/PointCloud2")
    cloud = decode(message)
    assert message.point_step == 26
    assert len(cloud.points) > 10_000
    np.testing.assert_array_equal(cloud.points, slow_decode(message))


@pytest.mark.parametrize("name", bad_messages(POINTS))
def test_unusable_messages_name_the_cause(name):
    message, words = bad_messages(POINTS)[name]
    with pytest.raises(CloudError, match=words):
        decode(message).require_points()


def test_one_point_decodes_and_is_unknown(model):
    assert labels_of(model, build("velodyne", POINTS[:1])).class_names == ["unknown"]


def test_a_default_message_is_called_empty():
    message = build("clean", POINTS[:0])
    vars(message).update(height=0, fields=[], point_step=0)
    with pytest.raises(CloudError, match="empty"):
        decode(message).require_points()


@pytest.mark.parametrize("field", [point_field("z", 10), point_field("z", 8, datatype=0)])
def test_an_unreadable_coordinate_is_named(field):
    message = build("clean", POINTS)
    message.fields[2] = field
    with pytest.raises(CloudError, match=r"field z .* a point of 12 bytes"):
        decode(message)


def test_too_many_points_are_refused_before_the_data_is_read():
    message = build("clean", POINTS)
    vars(message).update(width=MAX_POINTS + 1, data=None)
    with pytest.raises(CloudError, match="20,000,001 points; the limit is 20,000,000"):
        decode(message)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_pack_round_trips_each_field(dtype):
    count = len(POINTS)
    fields = {
        "rgb": np.full(count, 0x7FC00001, np.uint32),  # a NaN, if taken for a float
        "ring": np.arange(count, dtype=">u2"),
        "wide": np.arange(count, dtype=np.int64) * 2**33,
    }
    cloud = decode(from_packed(pack(POINTS.astype(dtype), fields)))
    assert cloud.points.dtype == dtype
    np.testing.assert_array_equal(cloud.points, POINTS)
    for name, column in fields.items():
        np.testing.assert_array_equal(cloud.field(name), column)


def test_an_empty_packed_cloud_keeps_its_fields_and_step():
    message = from_packed(pack(POINTS[:0], {"rgb": np.empty(0, np.uint32)}))
    assert (message.width, message.point_step, len(message.data)) == (0, 16, 0)
    assert list(decode(message).columns) == ["x", "y", "z", "rgb"]


@pytest.mark.filterwarnings("error")
def test_damaged_messages_decode_rightly_or_raise_cloud_error():
    rng = np.random.default_rng(0)
    numbers = [0, 1, 2, 3, 4, 7, 8, 9, 12, 22, 255, 2**16, 2**31, 2**32 - 1]
    intact = [build(name, POINTS[:12]) for name in LAYOUTS]
    decoded = 0
    for _ in range(2000):
        message = copy.deepcopy(intact[rng.integers(len(intact))])
        for _ in range(rng.integers(1, 4)):
            field = message.fields[rng.integers(len(message.fields))]
            owner, key, values = [
                (message, rng.choice(["height", "width", "point_step", "row_step"]), numbers),
                (field, rng.choice(["offset", "datatype", "count"]), numbers),
                (field, "name", ["", "x", "z", "label"]),
                (message, "is_bigendian", [False, True]),
                (message, "data", [b"", message.data[1:], rng.bytes(len(message.data))]),
            ][rng.integers(5)]
            setattr(owner, key, values[rng.integers(len(values))])
        try:
            cloud = decode(message)
        except CloudError:
            continue
        decoded += 1
        if message.width * message.height:
            np.testing.assert_allclose(cloud.points, slow_decode(message), rtol=1e-6)
        assert len(cloud.with_fields(list(cloud.columns))) == len(cloud.points)
    assert 400 < decoded < 1600
