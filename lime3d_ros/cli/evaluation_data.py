"""The objects that `lime3d evaluate` measures: from files, a data set or the simulator."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np

from ..arrays import Array
from ..clouds.axes import from_z_up
from ..clouds.bags.bag import is_bag
from ..clouds.cloud import Cloud
from ..clouds.files import cloud_files, load_cloud
from ..clouds.segmenter import SegmenterSettings
from ..clouds.segments import InputSettings, input_kind
from ..clouds.simulator.samples import SHAPES, sample_object
from ..clouds.simulator.street import SimulatorSettings, Street
from ..errors import CloudError, SettingsError
from ..evaluation.comparison import check_objects
from ..evaluation.stability import successive_views
from ..model.model import UNKNOWN, Model
from ..model.preprocessing import thin
from ..pipeline.labelling import LabelledFrame, label_frame, segments_of
from ..settings import Settings, setting
from ..training.datasets import is_sydney, read_dataset
from .main import say

T = TypeVar("T")
_SIMULATED_FRAMES, _FRAME_S = 4, 0.1


@dataclass(frozen=True)
class DataSettings(Settings):
    """Which objects to measure."""

    objects: int = setting(200, "The most objects; more are thinned evenly.", within=(1, 100_000))
    fold: int = setting(-1, "Take only this official Sydney fold.", within=(-1, 3))


class EvaluationData:
    """Reads what the command line names, with the model's fields."""

    def __init__(self, arguments: argparse.Namespace, model: Model) -> None:
        values = vars(arguments)
        self._model, self._kind = model, arguments.input
        self._data, self._frames = arguments.data, arguments.frames
        self._settings, self._inputs = DataSettings.pick(values), InputSettings.pick(values)
        self._segmenter = SegmenterSettings.pick(values)

    def objects(self) -> list[Array]:
        """Give the objects to explain."""
        root: Path | None = self._data or self._frames
        sydney = root is not None and is_sydney(root)
        if self._settings.fold >= 0 and not sydney:
            raise SettingsError("--fold needs a folder with the Sydney layout")
        if sydney and self._inputs.up != "z_up":
            raise SettingsError(
                "Sydney objects are turned upright as they are read; leave out --up"
            )
        if root is None:
            return self._simulated()
        if sydney or (root.is_dir() and any(p.is_dir() and cloud_files(p) for p in root.iterdir())):
            return self._of_data_set(root)
        return self._of_files(root)

    def views(self) -> list[tuple[Array, Array]]:
        """Give pairs of one object's points in successive scans, where there are such scans."""
        clouds: Iterable[tuple[Cloud, str]] = ()
        if self._frames:
            clouds = ((load_cloud(path), str(path)) for path in _files(self._frames))
        elif not self._data:
            street, up = Street(SimulatorSettings()), self._inputs.up
            scans = (street.scan(number * _FRAME_S).points for number in range(_SIMULATED_FRAMES))
            clouds = ((Cloud.from_array(from_z_up(scan, up)), "simulated scan") for scan in scans)
        frames = (self._labelled(*named)[1] for named in clouds)
        views = list(islice(successive_views(frames), self._settings.objects))
        if self._frames and not views:
            raise CloudError(f"{self._frames}: no object keeps a known label over two scans")
        return views

    def _simulated(self) -> list[Array]:
        if fields := self._model.fields:
            raise SettingsError(f"simulated objects have no {fields[0]}; name a data folder")
        names, rng = [name for name in SHAPES if name != UNKNOWN], np.random.default_rng(0)
        found = (sample_object(names[n % len(names)], rng) for n in range(self._settings.objects))
        return [from_z_up(points, self._inputs.up) for points in found]

    def _of_data_set(self, root: Path) -> list[Array]:
        model, fold = self._model, self._settings.fold
        examples = self._some([e for e in read_dataset(root, model.fields) if fold in (-1, e.fold)])
        check_objects(model, ((f"{root}: {e.class_name}/{e.name}", e.points) for e in examples))
        return [example.points for example in examples]

    def _of_files(self, root: Path) -> list[Array]:
        objects, kinds = [], set()
        for path in self._some(_files(root)):
            kind, frame = self._labelled(load_cloud(path), str(path))
            kinds.add(kind)
            named = zip(frame.class_names, frame.segments, strict=True)
            objects += [points for name, points in named if kind == "object" or name != UNKNOWN]
        say(f"Read as: {', '.join(sorted(kinds))}.")
        if not objects:
            raise CloudError(f"{root}: the model gives no segment a known label")
        return self._some(objects)

    def _labelled(self, cloud: Cloud, name: str) -> tuple[str, LabelledFrame]:
        """Give the kind of input that a cloud is, and its objects."""
        kind = self._kind or input_kind(cloud, self._inputs.id_field)
        try:
            segments = segments_of(cloud, kind, self._model, self._inputs, self._segmenter)
        except CloudError as error:
            raise CloudError(f"{name}: {error}") from error
        if kind == "object":
            check_objects(self._model, [(name, segments.points)])
        return kind, label_frame(self._model, segments, self._inputs.up)

    def _some(self, items: Sequence[T]) -> list[T]:
        return [items[index] for index in thin(len(items), self._settings.objects)]


def _files(root: Path) -> list[Path]:
    if is_bag(root):
        raise CloudError(f"{root} is a bag; evaluate takes cloud files, and audit takes bags")
    if not (files := cloud_files(root) if root.is_dir() else [root]):
        raise CloudError(f"{root}: found no cloud files")
    return files
