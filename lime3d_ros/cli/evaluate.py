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
from ..clouds.bags.bag import is_bag
from ..clouds.cloud import Cloud
from ..clouds.files import cloud_files, load_cloud
from ..clouds.segmenter import SegmenterSettings
from ..clouds.segments import InputSettings, input_kind
from ..clouds.simulator.samples import SHAPES, sample_object
from ..clouds.simulator.street import SimulatorSettings, Street
from ..errors import CloudError, SettingsError
from ..evaluation.comparison import EvaluationSettings, check_objects, evaluate
from ..evaluation.paper import paper_tables
from ..evaluation.plots import figure_class, plot_curves
from ..evaluation.stability import successive_views
from ..evaluation.table import Row, Table
from ..methods.settings import ExplainSettings
from ..model.loading import ModelSettings, load_model
from ..model.model import UNKNOWN, Model
from ..model.preprocessing import thin
from ..pipeline.labelling import LabelledFrame, label_frame, segments_of
from ..pipeline.records import jsonable
from ..settings import Settings, setting
from ..training.datasets import is_sydney, read_dataset
from ..writing import replacing
from .flags import add_input_kind, add_settings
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
        help="a cloud file, a folder of them, a folder of objects per class, or Sydney "
        "(default: those of --frames, or else simulated objects and frames)",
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
    add_input_kind(parser)
    add_settings(parser, ModelSettings, "model")
    add_settings(parser, DataSettings, "data")
    add_settings(parser, EvaluationSettings, "measures")
    add_settings(parser, ExplainSettings, "explanation, for all variants", defaults={"method": ""})
    add_settings(parser, InputSettings, "input")
    add_settings(parser, SegmenterSettings, "segmenting the frames")


def run(arguments: argparse.Namespace) -> int:
    """Measure, print the tables, and write the files."""
    values = vars(arguments)
    settings = ExplainSettings.pick(values | {"method": arguments.method or "lime"})
    data, up = DataSettings.pick(values), InputSettings.pick(values).up
    noise = EvaluationSettings.pick(values).noise
    variants = [name for name in (arguments.method, *(arguments.compare or ())) if name]
    own = variants or arguments.frames or settings != ExplainSettings(seed=settings.seed)
    if arguments.paper and own:
        raise SettingsError("--paper fixes the methods and their settings, apart from --seed")
    model = load_model(arguments.model, arguments.device)
    objects = _objects(arguments, data, model)
    views = [] if arguments.paper else list(islice(_views(arguments, model), data.objects))
    if arguments.frames and not views:
        raise CloudError(f"{arguments.frames}: no object keeps a known label over two scans")
    if arguments.out:  # fail before the long part
        figure_class()
        arguments.out.mkdir(parents=True, exist_ok=True)
    source = "" if arguments.data or arguments.frames else " simulated"
    pairs = f" and {len(views)} pairs of successive views" if views else ""
    _say(f"Measuring {len(objects)}{source} objects{pairs}.")

    if arguments.paper:
        tables = _printed(paper_tables(model, objects, up, settings.seed))
        plotted = tables[1].rows  # Table 2's methods, as in the paper's Figure 2
    else:
        found = evaluate(
            model,
            objects,
            variants,
            views=views,
            noise=noise,
            up=up,
            progress=lambda name: _say(f"  {name}"),
            **vars(settings),
        )
        tables = _printed(found.tables)
        plotted = found.rows
    if arguments.out:
        _write(arguments.out, model, len(objects), tables, plotted)
    return 0


def _objects(arguments: argparse.Namespace, data: DataSettings, model: Model) -> list[Array]:
    root: Path | None = arguments.data or arguments.frames
    up: str = arguments.up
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
    if root.is_dir() and (sydney or any(p.is_dir() and cloud_files(p) for p in root.iterdir())):
        examples = [e for e in read_dataset(root, model.fields) if data.fold in (-1, e.fold)]
        examples = _some(examples, data.objects)
        check_objects(model, ((f"{root}: {e.class_name}/{e.name}", e.points) for e in examples))
        return [example.points for example in examples]
    objects, kinds = [], set()
    for path in _some(_files(root), data.objects):
        kind, frame = _labelled(load_cloud(path), str(path), arguments, model)
        kinds.add(kind)
        named = zip(frame.class_names, frame.segments, strict=True)
        objects += [points for name, points in named if kind == "object" or name != UNKNOWN]
    _say(f"Read as: {', '.join(sorted(kinds))}.")
    if not objects:
        raise CloudError(f"{root}: the model gives no segment a known label")
    return _some(objects, data.objects)


def _some(items: Sequence[T], most: int) -> list[T]:
    return [items[index] for index in thin(len(items), min(len(items), most))]


def _files(root: Path) -> list[Path]:
    if is_bag(root):
        raise CloudError(f"{root} is a bag; evaluate takes cloud files, and audit takes bags")
    if not (files := cloud_files(root) if root.is_dir() else [root]):
        raise CloudError(f"{root}: found no cloud files")
    return files


def _labelled(
    cloud: Cloud, name: str, arguments: argparse.Namespace, model: Model
) -> tuple[str, LabelledFrame]:
    """Give the kind of input that a cloud is, and its objects."""
    inputs, segmenter = InputSettings.pick(vars(arguments)), SegmenterSettings.pick(vars(arguments))
    kind = arguments.input or input_kind(cloud, inputs.id_field)
    try:
        segments = segments_of(cloud, kind, model, inputs, segmenter)
    except CloudError as error:
        raise CloudError(f"{name}: {error}") from error
    if kind == "object":
        check_objects(model, [(name, segments.points)])
    return kind, label_frame(model, segments, inputs.up)


def _views(arguments: argparse.Namespace, model: Model) -> Iterator[tuple[Array, Array]]:
    clouds: Iterable[tuple[Cloud, str]] = ()
    if arguments.frames:
        clouds = ((load_cloud(path), str(path)) for path in _files(arguments.frames))
    elif not arguments.data:
        street = Street(SimulatorSettings())
        scans = (street.scan(number * _FRAME_S).points for number in range(_SIMULATED_FRAMES))
        clouds = ((Cloud.from_array(from_z_up(p, arguments.up)), "simulated scan") for p in scans)
    return successive_views(_labelled(*named, arguments, model)[1] for named in clouds)


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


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
    _say(f"Wrote tables.md, results.json and curves.png to {folder}.")
