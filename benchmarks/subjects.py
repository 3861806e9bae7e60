"""The real objects and the networks that the benchmarks explain."""

from __future__ import annotations

import subprocess
from dataclasses import replace
from pathlib import Path

from common import data

# isort: split

from lime3d_ros import Model, load_model, read_cloud
from lime3d_ros.arrays import Array
from lime3d_ros.clouds.files import cloud_files
from lime3d_ros.clouds.segmenter import SegmenterSettings, segment
from lime3d_ros.clouds.segments import Segments
from lime3d_ros.model.checkpoint import import_checkpoint
from lime3d_ros.model.class_list import read_class_names
from lime3d_ros.model.preprocessing import Preprocessing, thin


def real_frames(folder: str = "street-sequence") -> list[Segments]:
    """Segment each scan of a folder."""
    return [segment(read_cloud(path), SegmenterSettings()) for path in cloud_files(data(folder))]


def largest_real_objects(count: int) -> list[Array]:
    """Give 1024 points of each of the first KITTI segments that have as many."""
    large = [p for frame in real_frames("kitti/velodyne") for p in frame if len(p) >= 1024]
    return [points[thin(len(points), 1024)] for points in large[:count]]


def imported_model() -> Model:
    """Import the 1024-wide ModelNet40 network."""
    folder = data("modelnet40-pointnet")
    names = read_class_names(folder / "shape_names.txt")
    return import_checkpoint(folder / "best_model.t7", names, Preprocessing("y_up", "unit_sphere"))


def tnet_model() -> Model:
    """Train the paper's architecture briefly on Sydney, once. Untrained T-Nets hardly vary."""
    path = Path("out/tnets.npz")
    if not path.exists():
        widths = ["--point-widths", "64,128,1024", "--head-widths", "512,256"]
        recipe = ["--tnets", *widths, "--points", "128", "--epochs", "15"]
        command = ["lime3d", "train", data("sydney"), "--out", path, *recipe]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    model = load_model(path)
    return replace(model, preprocessing=replace(model.preprocessing, points=1024))
