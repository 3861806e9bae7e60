"""The examples that `exemplar` compares with: simulated ones, or a user's."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..clouds.axes import to_z_up
from ..clouds.files import cloud_files, read_cloud
from ..clouds.simulator.samples import SHAPES, sample_object
from ..errors import CloudError, SettingsError
from ..model.preprocessing import Preprocessing, TooFewPointsError, thin

MAX_EXAMPLES = 256  # per class
_SIMULATED = 64
_SKETCH_POINTS = 48
_UPRIGHT = Preprocessing(normalize="upright")


@dataclass(frozen=True)
class Examples:
    """The posed `clouds` of one class, and a sketch (E, P, 3) of each for the search."""

    clouds: list[Array]
    sketches: Array


def posed(inputs: Array, preprocessing: Preprocessing) -> Array:
    """Stand a network's input on z = 0 with its long side along x, at the network's scale."""
    return _UPRIGHT.normalise(to_z_up(inputs[:, :3], preprocessing.up))


def sketch(cloud: Array) -> Array:
    """Thin a cloud to the few points that the search compares."""
    return cloud[thin(len(cloud), _SKETCH_POINTS)]


def examples_of(class_name: str, library: str, preprocessing: Preprocessing, up: str) -> Examples:
    """Give a class's examples. A folder is read again only when files come or go."""
    if not library:
        if class_name not in SHAPES:
            raise SettingsError(
                f"the simulator has no examples of {class_name!r}; "
                "set library to a folder that holds a folder of cloud files per class"
            )
        return _simulated(class_name, preprocessing)
    folder = Path(library).expanduser().absolute() / class_name
    if not folder.is_dir():
        raise SettingsError(f"the library has no examples of {class_name!r}: no folder {folder}")
    return _read(folder, folder.stat().st_mtime_ns, preprocessing, up)


@lru_cache(maxsize=64)
def _simulated(class_name: str, preprocessing: Preprocessing) -> Examples:
    rng = np.random.default_rng(zlib.crc32(class_name.encode()))
    return _collect(
        [_pose(sample_object(class_name, rng, 100), preprocessing) for _ in range(_SIMULATED)]
    )


@lru_cache(maxsize=256)
def _read(folder: Path, changed_ns: int, preprocessing: Preprocessing, up: str) -> Examples:
    if not (files := cloud_files(folder)):
        raise CloudError(f"{folder}: found no cloud files")
    chosen = thin(len(files), MAX_EXAMPLES)
    return _collect([_read_one(files[index], preprocessing, up) for index in chosen])


def _read_one(path: Path, preprocessing: Preprocessing, up: str) -> Array:
    try:
        return _pose(read_cloud(path), preprocessing, up)
    except TooFewPointsError as error:
        # Another type, or the object being explained would take the blame.
        raise CloudError(f"{path}: {error}") from error


def _pose(points: Array, preprocessing: Preprocessing, up: str = "z_up") -> Array:
    return posed(replace(preprocessing, fields="").prepare(points, up).inputs, preprocessing)


def _collect(clouds: list[Array]) -> Examples:
    sketches = [sketch(cloud) for cloud in clouds]
    shape = max(each.shape for each in sketches)  # smaller ones repeat their points
    return Examples(clouds, np.array([np.resize(each, shape) for each in sketches]))
