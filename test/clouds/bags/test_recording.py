import numpy as np
import pytest
from audit_inputs import contents
from bag_samples import COUNT, KINDS, points_of, ros2_bag, stamp_of

from lime3d_ros.clouds.bags import BagWriter, open_recording
from lime3d_ros.clouds.bags.messages import build, deserialize
from lime3d_ros.clouds.bags.storage import Stored, Topic
from lime3d_ros.clouds.pointcloud2 import decode
from lime3d_ros.errors import CloudError


def assert_whole(recording):
    scans = list(recording)
    assert [scan.stamp_ns for scan in scans] == [stamp_of(n) for n in range(COUNT)]
    for number, scan in enumerate(scans):
        np.testing.assert_array_equal(scan.cloud().points, points_of(number))
    assert (recording.count, recording.problems) == (COUNT, [])


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_bag_gives_the_same_clouds_and_stays_unchanged(tmp_path, kind):
    path = KINDS[kind](tmp_path / "bag")
    before = contents(tmp_path)
    assert_whole(open_recording(path))
    assert contents(tmp_path) == before


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
@pytest.mark.parametrize("fault", ["missing", "empty", "blank_storage", "garbage"])
def test_metadata_is_not_needed(tmp_path, storage, fault):
    metadata = ros2_bag(tmp_path / "bag", storage) / "metadata.yaml"
    blank = metadata.read_text().replace(f"identifier: {storage.lower()}", "identifier: ''")
    assert blank != metadata.read_text()
    metadata.write_text({"blank_storage": blank, "garbage": "{[:"}.get(fault, ""))
    if fault == "missing":
        metadata.unlink()
    assert_whole(open_recording(metadata.parent))


def test_the_metadata_file_stands_for_its_folder(tmp_path):
    assert_whole(open_recording(ros2_bag(tmp_path / "bag", "MCAP") / "metadata.yaml"))


def test_of_several_topics_one_must_be_chosen(tmp_path):
    bag = ros2_bag(tmp_path / "bag", "MCAP", topics=("/front", "/rear"))
    with pytest.raises(CloudError, match=r"choose a topic.*/front, /rear"):
        open_recording(bag)
    with pytest.raises(CloudError, match=r"there is no topic /top.*/front, /rear"):
        open_recording(bag, "/top")
    assert_whole(open_recording(bag, "rear"))


def test_our_own_overlay_is_not_a_choice(tmp_path):
    bag = ros2_bag(tmp_path / "bag", "MCAP", topics=("/explanation_cloud", "/points"))
    assert open_recording(bag).topic == "/points"


def test_another_type_is_named(tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        bag.write("/livox/lidar", build("std_msgs/String", "hello"), 1)
    with pytest.raises(CloudError, match="/livox/lidar is a std_msgs/msg/String"):
        open_recording(bag.path, "/livox/lidar")


def test_a_folder_of_scans_is_read_in_numeric_order(tmp_path):
    for number in (10, 9, 100):
        np.save(tmp_path / f"{number}.npy", points_of(number))
    (tmp_path / "truth.csv").write_text("frame,class_name")
    scans = list(open_recording(tmp_path))
    assert [scan.source.stem for scan in scans] == ["9", "10", "100"]
    assert [scan.stamp_ns for scan in scans] == [0, 10**8, 2 * 10**8]


@pytest.mark.parametrize(
    ("files", "path", "words"),
    [
        ({}, "nowhere", "No such file"),
        ({"a.pdf": b"x"}, "a.pdf", "neither a bag"),
        ({"a.mcap": b""}, "a.mcap", "empty, damaged or not a bag"),
        ({"a.db3": b"hello"}, "a.db3", "empty, damaged or not a bag"),
        ({"a/metadata.yaml": b""}, "a", "no .mcap or .db3"),
        ({"a/drive/b.mcap": b""}, "a", "did you mean a folder in it"),
    ],
)
def test_what_is_no_recording_is_refused(tmp_path, files, path, words):
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    with pytest.raises(CloudError, match=words):
        open_recording(tmp_path / path)


def test_a_real_message_with_a_point_step_of_26(data):
    stored = (data / "bags/step26-pointcloud2.cdr").read_bytes()
    message = deserialize(Stored(Topic("/points", "sensor_msgs/msg/PointCloud2"), 0, stored))
    assert message.point_step == 26
    assert len(decode(message).points) > 10_000
