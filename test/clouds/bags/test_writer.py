import shutil
from pathlib import Path

import mcap.reader
import pytest
from bag_samples import cdr, stamp_of
from rosbags.highlevel import AnyReader

from lime3d_ros.clouds.bags import BagWriter, open_recording
from lime3d_ros.clouds.bags.messages import DEFINITIONS
from lime3d_ros.clouds.pointcloud2 import POINT_CLOUD
from lime3d_ros.errors import CloudError, SettingsError

STORAGES = pytest.mark.parametrize("storage", ["mcap", "sqlite3"])


def fill(bag):
    for number in range(3):
        bag.write_serialized("/points", POINT_CLOUD, cdr(number), stamp_of(number))


@STORAGES
def test_rosbags_reads_it_by_its_own_definitions(tmp_path, storage):
    with BagWriter(tmp_path / "bag", storage) as bag:
        fill(bag)
    with AnyReader([bag.path]) as reader:
        read = list(reader.messages())
        assert [(at, bytes(data)) for _, at, data in read] == [
            (stamp_of(number), cdr(number)) for number in range(3)
        ]
        assert reader.deserialize(read[0][2], read[0][0].msgtype).width == 400
    assert "version: 5" in (bag.path / "metadata.yaml").read_text()


def test_the_mcap_index_lets_a_player_seek(tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        fill(bag)
    with (bag.path / "bag_0.mcap").open("rb") as file:
        reader = mcap.reader.SeekingReader(file, validate_crcs=True)
        assert len(reader.get_summary().chunk_indexes) == 3
        found = reader.iter_messages(reverse=True)
        assert [message.data for _, _, message in found] == [cdr(2), cdr(1), cdr(0)]


@STORAGES
def test_messages_are_in_the_file_before_it_is_closed(tmp_path, storage):
    with BagWriter(tmp_path / "bag", storage) as bag:
        fill(bag)
        killed = shutil.copytree(bag.path, tmp_path / "killed")
    assert len(list(open_recording(killed))) == 3


def test_refusals(tmp_path):
    with pytest.raises(SettingsError, match="mcap, sqlite3"):
        BagWriter(tmp_path, "zip")
    with BagWriter(tmp_path / "bag") as bag, pytest.raises(CloudError, match="no definition"):
        bag.write_serialized("/a", "their_msgs/msg/Own", b"", 0)
    with pytest.raises(CloudError, match="never overwritten"), BagWriter(tmp_path / "bag"):
        pass


def test_the_packaged_definitions_are_those_of_the_ros_package():
    def texts(folder):
        return {path.name: path.read_text() for path in folder.glob("*.msg")}

    assert texts(DEFINITIONS) == texts(Path(__file__).parents[3] / "msg") != {}
