"""Conformance with ROS's own reader and writer."""

import numpy as np
import pytest
from driver_layouts import LAYOUTS, build, from_packed, to_ros

from lime3d_ros.clouds.pointcloud2 import decode, pack

POINTS = np.random.default_rng(2).normal(0, 5, (150, 3)).astype(np.float32)
# sensor_msgs_py misreads padded rows, and refuses fields of unknown type or the same name.
WELL_FORMED = [name for name, it in LAYOUTS.items() if not it.row_padding and not it.odd_fields]


@pytest.fixture
def point_cloud2():
    reason = "sensor_msgs_py comes with a ROS installation, and is not on PyPI"
    return pytest.importorskip("sensor_msgs_py.point_cloud2", reason=reason)


@pytest.mark.parametrize("count", [0, 1, len(POINTS)])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_it_reads_what_we_pack(point_cloud2, count, dtype):
    points = POINTS[:count].astype(dtype)
    fields = {
        "rgb": np.arange(count, dtype=np.uint32) * 0x010101,
        "attribution": np.linspace(-1, 1, count, dtype=np.float32),
        "segment_id": np.arange(count, dtype=np.uint32) // 7,
    }
    records = point_cloud2.read_points(to_ros(from_packed(pack(points, fields))))
    expected = dict(zip("xyz", points.T, strict=True)) | fields
    assert records.dtype.names == tuple(expected)
    for name, column in expected.items():
        np.testing.assert_array_equal(records[name], column)


@pytest.mark.parametrize("name", WELL_FORMED)
def test_it_agrees_with_our_decoder(point_cloud2, name):
    cloud = decode(to_ros(build(name, POINTS)))
    records = point_cloud2.read_points(to_ros(build(name, POINTS)))  # it swaps bytes in place
    assert len(cloud.points) == len(POINTS)
    assert set(records.dtype.names) == set(cloud.columns)
    for field in records.dtype.names:
        np.testing.assert_array_equal(cloud.field(field), records[field][cloud.rows])


def test_we_read_what_it_writes(point_cloud2):
    header = to_ros(build("clean", POINTS)).header
    message = point_cloud2.create_cloud_xyz32(header, POINTS)
    np.testing.assert_array_equal(decode(message).points, POINTS)
