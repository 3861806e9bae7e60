"""The same clouds in every kind of bag, written by rosbags and mcap rather than by us."""

import shutil

import mcap.writer
import numpy as np
import zstandard
from rosbags import rosbag1, rosbag2

from lime3d_ros.clouds.bags.messages import cloud_message, serialize, typestore
from lime3d_ros.clouds.pointcloud2 import POINT_CLOUD, pack

COUNT = 20


def points_of(number):
    return np.random.default_rng(number).uniform(1, 3, (400, 3)).astype("f4")


def stamp_of(number):
    return 10**9 + number * 10**8


def cdr(number):
    return serialize(cloud_message(pack(points_of(number)), stamp_of(number), "lidar"))


def ros1(number):
    return bytes(typestore().cdr_to_ros1(cdr(number), POINT_CLOUD))


def ros2_bag(path, storage, compression=None, numbers=range(COUNT), topics=("/points",)):
    writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
    if compression:
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    with writer:
        connections = [writer.add_connection(t, POINT_CLOUD, typestore=typestore()) for t in topics]
        for number in numbers:
            for connection in connections:
                writer.write(connection, stamp_of(number), cdr(number))
    return path


def ros1_bag(path, compression=None):
    writer = rosbag1.Writer(path.with_suffix(".bag"))
    writer.chunk_threshold = 12_000
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    with writer:
        connection = writer.add_connection("/points", POINT_CLOUD, typestore=typestore("ros1"))
        for number in range(COUNT):
            writer.write(connection, stamp_of(number), ros1(number))
    return writer.path


def bare_mcap(path, compression="ZSTD", profile="ros2", **options):
    """Without metadata or message definitions."""
    old = profile == "ros1"
    with path.with_suffix(".mcap").open("wb") as file:
        codec = mcap.writer.CompressionType[compression]
        writer = mcap.writer.Writer(file, chunk_size=12_000, compression=codec, **options)
        writer.start(profile)
        name = "sensor_msgs/PointCloud2" if old else POINT_CLOUD
        schema = writer.register_schema(name, f"{profile}msg", b"")
        channel = writer.register_channel("/points", "ros1" if old else "cdr", schema)
        for number in range(COUNT):
            data = ros1(number) if old else cdr(number)
            writer.add_message(channel, stamp_of(number), data, stamp_of(number))
        writer.finish()
    return path.with_suffix(".mcap")


def split_bag(path):
    """Twenty files, so that their order as text is the wrong one."""
    path.mkdir()
    for number in range(COUNT):
        part = ros2_bag(path / "part", "MCAP", numbers=[number])
        storage_file(part).rename(path / f"drive_{number}.mcap")
        shutil.rmtree(part)
    return path


def zstd_file(path):
    plain = bare_mcap(path, "NONE")
    packed = plain.with_suffix(".mcap.zstd")
    packed.write_bytes(zstandard.compress(plain.read_bytes()))
    plain.unlink()
    return packed


def storage_file(bag):
    return bag if bag.is_file() else next(p for p in bag.iterdir() if p.suffix != ".yaml")


KINDS = {
    "mcap": lambda path: ros2_bag(path, "MCAP"),
    "sqlite3": lambda path: ros2_bag(path, "SQLITE3"),
    "bare_db3": lambda path: storage_file(ros2_bag(path, "SQLITE3")),
    "zstd_per_file": lambda path: ros2_bag(path, "SQLITE3", "FILE"),
    "zstd_per_message": lambda path: ros2_bag(path, "SQLITE3", "MESSAGE"),
    "bare_zstd_file": zstd_file,
    "mcap_zstd_chunks": bare_mcap,
    "mcap_lz4_chunks": lambda path: bare_mcap(path, "LZ4"),
    "mcap_no_chunks": lambda path: bare_mcap(path, "NONE", use_chunking=False),
    "mcap_ros1_profile": lambda path: bare_mcap(path, profile="ros1"),
    "split": split_bag,
    "ros1": ros1_bag,
    "ros1_lz4": lambda path: ros1_bag(path, "LZ4"),
    "ros1_bz2": lambda path: ros1_bag(path, "BZ2"),
}
