"""`lime3d evaluate`."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np

from ..arrays import Array
from ..clouds.axes import from_z_up
from ..clouds.cloud import Cloud
from ..clouds.files import cloud_files, load_cloud, read_cloud
from ..clouds.segmenter import SegmenterSettings
from ..clouds.segments import InputSettings, input_kind
from ..clouds.simulator.samples import SHAPES, sample_object
from ..clouds.simulator.street import SimulatorSettings, Street
from ..errors import CloudError, SettingsError
from ..evaluation.comparison import EvaluationSettings, evaluate
from ..evaluation.paper import paper_tables
from ..evaluation.plots import figure_class, plot_curves
from ..evaluation.stability import successive_views
from ..evaluation.table import Row, Table
from ..methods.settings import ExplainSettings
from ..model.loading import ModelSettings, load_model
from ..model.model import UNKNOWN, Model
from ..model.preprocessing import thin
from ..pipeline.labelling import label_frame, segments_of
from ..pipeline.records import jsonable
from ..settings import Settings, setting
from ..training.datasets import is_sydney, read_dataset
from ..writing import replacing
from .flags import add_settings
from .main import printable

T = TypeVar("T")
_SIMULATED_FRAMES, _FRAME_S = 4, 0.1


@dataclass(frozen=True)
class DataSettings(Settings):
    """Which objects to measure."""

    objects: int = setting(200, "The most objects; more are thinned evenly.", within=(1, 100_000))
    fold: int = setting(-1, "Take only this official Sydney fold.", within=(-1, 3))


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument(
        "data",
        type=Path,
        nargs="?",
        help="a folder of cloud files with one object each, a folder of those per class, or "
        "Sydney (default: simulated objects and frames)",
    )
    parser.add_argument(
        "--compare",
        nargs="+",
        metavar="VARIANT",
        help="methods, each with any settings of its own, such as lime:flip=zero,clusters=64 "
        "(default: every method that asks the model)",
    )
    parser.add_argument("--paper", action="store_true", help="make the LIME-3D paper's six tables")
    parser.add_argument(
        "--frames", type=Path, metavar="DIR", help="successive scans, for stability between frames"
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="write tables.md, results.json and curves.png here"
    )
    add_settings(parser, ModelSettings, "model")
    add_settings(parser, DataSettings, "data")
    add_settings(parser, EvaluationSettings, "measures")
    add_settings(parser, ExplainSettings, "explanation, for all variants")
    add_settings(parser, InputSettings, "input")
    add_settings(parser, SegmenterSettings, "segmenting the frames")


def run(arguments: argparse.Namespace) -> int:
    """Measure, print the tables, and write the files."""
    values = vars(arguments)
    settings, data = ExplainSettings.pick(values), DataSettings.pick(values)
    up, noise = InputSettings.pick(values).up, EvaluationSettings.pick(values).noise
    own = arguments.compare or arguments.frames or settings != ExplainSettings(seed=settings.seed)
    if arguments.paper and own:
        raise SettingsError("--paper fixes the methods and their settings, apart from --seed")
    model = load_model(arguments.model, arguments.device)
    objects = _objects(arguments.data, data, model, up)
    views = [] if arguments.paper else list(islice(_views(arguments, model), data.objects))
    if arguments.frames and not views:
        raise CloudError(f"{arguments.frames}: no object keeps a known label over two scans")
    if arguments.out:  # fail before the long part
        figure_class()
        arguments.out.mkdir(parents=True, exist_ok=True)
    source = "" if arguments.data else " simulated"
    pairs = f" and {len(views)} pairs of successive views" if views else ""
    print(f"Measuring {len(objects)}{source} objects{pairs}.", file=sys.stderr)

    if arguments.paper:
        tables = _printed(paper_tables(model, objects, up, settings.seed))
        plotted = tables[1].rows  # Table 2's methods, as in the paper's Figure 2
    else:
        variants = arguments.compare or ([] if settings.method == "lime" else [settings.method])
        found = evaluate(
            model, objects, variants, views=views, noise=noise, up=up, **vars(settings)
        )
        tables = _printed(found.tables)
        plotted = found.rows
    if arguments.out:
        _write(arguments.out, model, len(objects), tables, plotted)
    return 0


def _objects(root: Path | None, data: DataSettings, model: Model, up: str) -> list[Array]:
    sydney = root is not None and is_sydney(root)
    if data.fold >= 0 and not sydney:
        raise SettingsError("--fold needs a folder with the Sydney layout")
    if root is None:
        if model.fields:
            raise SettingsError(f"simulated objects have no {model.fields[0]}; name a data folder")
        names, rng = [name for name in SHAPES if name != UNKNOWN], np.random.default_rng(0)
        simulated = (sample_object(names[n % len(names)], rng) for n in range(data.objects))
        return [from_z_up(points, up) for points in simulated]
    if sydney and up != "z_up":
        raise SettingsError("Sydney objects are turned upright as they are read; leave out --up")
    if not any(path.is_dir() and cloud_files(path) for path in root.iterdir()) and (
        files := cloud_files(root)
    ):
        named = [(path.name, read_cloud(path, model.fields)) for path in _some(files, data.objects)]
    else:
        examples = [e for e in read_dataset(root, model.fields) if data.fold in (-1, e.fold)]
        named = [(e.name, e.points) for e in _some(examples, data.objects)]
    for name, points in named:
        _check(f"{root}: {name}", points, model)
    return [points for _, points in named]


def _some(items: Sequence[T], most: int) -> list[T]:
    return [items[index] for index in thin(len(items), min(len(items), most))]


def _check(name: str, points: Array, model: Model) -> None:
    try:
        model.preprocessing.prepare(points)
    except CloudError as error:
        raise CloudError(f"{name}: {error}") from error


def _views(arguments: argparse.Namespace, model: Model) -> Iterator[tuple[Array, Array]]:
    values = vars(arguments)
    inputs, segmenter = InputSettings.pick(values), SegmenterSettings.pick(values)
    clouds: Iterable[Cloud] = ()
    if arguments.frames:
        clouds = map(load_cloud, cloud_files(arguments.frames))
    elif not arguments.data:
        street = Street(SimulatorSettings())
        scans = (street.scan(number * _FRAME_S).points for number in range(_SIMULATED_FRAMES))
        clouds = (Cloud.from_array(from_z_up(points, inputs.up)) for points in scans)
    segments = (
        segments_of(cloud, input_kind(cloud, inputs.id_field), model, inputs, segmenter)
        for cloud in clouds
    )
    return successive_views(label_frame(model, frame, inputs.up) for frame in segments)


def _printed(tables: Iterable[Table]) -> list[Table]:
    done = []
    for table in tables:
        print(printable(f"{table}\n"), flush=True)
        done.append(table)
    return done


def _write(
    folder: Path, model: Model, objects: int, tables: Sequence[Table], plotted: Mapping[str, Row]
) -> None:
    records = [table.record() for table in tables]
    result = {"version": 1, "model_id": model.model_id, "objects": objects, "tables": records}
    texts = {
        "results.json": json.dumps(jsonable(result)),
        "tables.md": "\n\n".join(map(str, tables)),
    }
    for name, text in texts.items():
        with replacing(folder / name) as partial:
            partial.write_text(text + "\n", "utf-8")
    plot_curves(plotted, folder / "curves.png")
    print(printable(f"Wrote tables.md, results.json and curves.png to {folder}."), file=sys.stderr)
