"""`lime3d evaluate`."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ..clouds.segmenter import SegmenterSettings
from ..clouds.segments import InputSettings
from ..errors import SettingsError
from ..evaluation.comparison import EvaluationSettings, evaluate
from ..evaluation.paper import paper_tables
from ..evaluation.plots import figure_class, plot_curves
from ..evaluation.table import Row, Table
from ..methods.settings import ExplainSettings
from ..model.loading import ModelSettings, load_model
from ..model.model import Model
from ..pipeline.records import jsonable
from ..writing import read_json, replacing
from .evaluation_data import DataSettings, EvaluationData
from .flags import add_input_kind, add_settings, check_folder_out
from .main import printable, say

_RESULTS = ("results.json", "tables.md", "curves.png")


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
    up = InputSettings.pick(values).up
    noise = EvaluationSettings.pick(values).noise
    variants = [name for name in (arguments.method, *(arguments.compare or ())) if name]
    own = variants or arguments.frames or settings != ExplainSettings(seed=settings.seed)
    if arguments.paper and own:
        raise SettingsError("--paper fixes the methods and their settings, apart from --seed")
    model = load_model(arguments.model, arguments.device)
    data = EvaluationData(arguments, model)
    objects, views = data.objects(), [] if arguments.paper else data.views()
    if arguments.out:  # fail before the long part
        _claim(arguments.out)
    source = "" if arguments.data or arguments.frames else " simulated"
    pairs = f" and {len(views)} pairs of successive views" if views else ""
    say(f"Measuring {len(objects)}{source} objects{pairs}.")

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
            progress=lambda name: say(f"  {name}"),
            **vars(settings),
        )
        tables = _printed(found.tables)
        plotted = found.rows
    if arguments.out:
        _write(arguments.out, model, len(objects), tables, plotted)
    return 0


def _claim(folder: Path) -> None:
    """Make the folder. An earlier evaluation in it may be replaced, and nothing else."""
    figure_class()
    check_folder_out(folder)
    present = [folder / name for name in _RESULTS if (folder / name).exists()]
    if present and not read_json(folder / "results.json").keys() >= {"model_id", "tables"}:
        raise SettingsError(f"{present[0]} is not from an evaluation; choose another --out")
    folder.mkdir(parents=True, exist_ok=True)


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
    say(f"Wrote tables.md, results.json and curves.png to {folder}.")
