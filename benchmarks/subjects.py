"""The real objects and the networks that the benchmarks explain."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

from common import data

# isort: split
import numpy as np

from lime3d_ros import Model, read_cloud
from lime3d_ros.arrays import Array
from lime3d_ros.clouds.files import cloud_files
from lime3d_ros.clouds.segmenter import SegmenterSettings, segment
from lime3d_ros.clouds.segments import Segments
from lime3d_ros.model.checkpoint import add_identity, import_checkpoint
from lime3d_ros.model.class_list import read_class_names
from lime3d_ros.model.file import pointnet_model
from lime3d_ros.model.pointnet import Layer, Weights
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
    """Add both T-Nets, of the paper's widths and with random weights, to the imported network."""
    rng, model = np.random.default_rng(0), imported_model()

    def layers(*widths: int) -> list[Layer]:
        return [
            Layer(rng.normal(0, (2 / a) ** 0.5, (a, b)).astype("f4"), np.zeros(b, "f4"))
            for a, b in pairwise(widths)
        ]

    def tnet(size: int) -> Weights:
        *hidden, last = layers(1024, 512, 256, size * size)
        last = replace(last, weight=last.weight * np.float32(0.1 / size**0.5))
        return add_identity(Weights(layers(size, 64, 128, 1024), [*hidden, last]))

    weights = replace(model.network.weights, input_tnet=tnet(3), feature_tnet=tnet(64))
    return pointnet_model(weights, model.class_names, model.preprocessing)
