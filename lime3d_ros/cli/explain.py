"""`lime3d explain`."""

from __future__ import annotations

import argparse
import json
import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..arrays import Array
from ..clouds.files import load_cloud
from ..clouds.segmenter import SegmenterSettings
from ..clouds.segments import InputSettings, input_kind
from ..errors import CloudError, SettingsError
from ..methods.settings import ExplainSettings
from ..model.loading import ModelSettings, load_model
from ..model.model import Model
from ..pipeline.explaining import explain_segments
from ..pipeline.findings import cloud_findings
from ..pipeline.labelling import LabelledFrame, label_frame, segments_of
from ..pipeline.outcome import Outcome
from ..pipeline.planner import BudgetSettings, Planner
from ..pipeline.priority import SelectionSettings
from ..pipeline.records import jsonable, object_record
from ..writing import replacing
from .flags import add_input_kind, add_settings
from .main import printable, say

READ_AS = {"scan": "a scan", "segments": "segments", "object": "one object"}
_FEW_FOR_A_SCAN = 10_001
_SUFFIXES = (".ply", ".png", ".html")
_COLUMNS = (
    *("id", "class", "prob.", "points", "explained", "verdict"),
    *("clusters", "samples", "R2", "strongest", "details"),
)


class Explained(NamedTuple):
    """A cloud file's objects and their outcomes, the `kind` of input, and the `scan` (N, 3)."""

    model: Model
    kind: str
    frame: LabelledFrame
    outcomes: list[Outcome]
    scan: Array | None


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add_cloud_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help=f"also write it as {', '.join(_SUFFIXES)}"
    )


def add_cloud_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `explain_file`."""
    parser.add_argument("cloud", type=Path, help="a PCD, PLY, KITTI .bin, .npy, xyz or CSV file")
    add_input_kind(parser)
    parser.add_argument("--budget-ms", type=float, help="time for the whole cloud (default: none)")
    add_settings(parser, ModelSettings, "model")
    add_settings(parser, ExplainSettings, "explanation")
    add_settings(parser, InputSettings, "input")
    add_settings(parser, SegmenterSettings, "segmenting a scan")


def run(arguments: argparse.Namespace) -> int:
    """Explain the cloud, and print the result."""
    if out := arguments.out:
        if out.suffix.lower() not in _SUFFIXES:
            raise SettingsError(f"--out must end in one of {', '.join(_SUFFIXES)}, not {out.name}")
        if out.resolve() == arguments.cloud.resolve():
            raise SettingsError(f"--out would overwrite the input, {out}")
    model, kind, frame, outcomes, scan = explain_file(arguments)
    if out:
        _save(out, arguments.cloud.name, frame, outcomes, scan)
    if arguments.json:
        objects = [object_record(frame, *numbered) for numbered in enumerate(outcomes)]
        result = {"version": 1, "model_id": model.model_id, "input": kind, "objects": objects}
        print(json.dumps(jsonable(result)))
    else:
        print(table(frame, outcomes))
    return 0


def _save(
    out: Path, title: str, frame: LabelledFrame, outcomes: list[Outcome], scan: Array | None
) -> None:
    # Imported here, as most calls only print.
    from ..audit.display.picture import save_picture
    from ..audit.display.ply import save_ply
    from ..audit.report.page import cloud_page

    if out.suffix.lower() == ".ply":
        save_ply(out, frame, outcomes)
    elif out.suffix.lower() == ".png":
        save_picture(out, frame, outcomes, scan, title=printable(title))
    else:
        with replacing(out) as partial:
            partial.write_text(cloud_page(title, frame, outcomes, scan), "utf-8")


def explain_file(arguments: argparse.Namespace) -> Explained:
    """Read, segment, label and explain a cloud file."""
    values = vars(arguments)
    settings, inputs = ExplainSettings.pick(values), InputSettings.pick(values)
    model, cloud = load_model(arguments.model, arguments.device), load_cloud(arguments.cloud)
    if settings.target:
        model.class_index(settings.target)
    kind = arguments.input or input_kind(cloud, inputs.id_field)
    try:
        segments = segments_of(cloud, kind, model, inputs, SegmenterSettings.pick(values))
        if kind == "object":
            model.preprocessing.prepare(segments.points)  # raises if the object has no shape
    except CloudError as error:
        raise CloudError(f"{arguments.cloud}: {error}") from error
    dropped = f", {cloud.dropped} invalid ones dropped" if cloud.dropped else ""
    say(f"Read as {READ_AS[kind]}: {len(cloud.points)} points{dropped}.")
    notes = (
        []
        if arguments.input == "object"
        else [*cloud_findings(cloud.points, kind, inputs.up).values()]
    )
    if kind == "scan" and not arguments.input and len(cloud.points) < _FEW_FOR_A_SCAN:
        notes.append("if this is one object in another unit, add --input object")
    for note in notes:
        say(f"Note: {note}.")
    if arguments.budget_ms is None:
        outcomes = explain_segments(model, segments, settings, inputs.up)
        frame = LabelledFrame.of(segments, [outcome.label for outcome in outcomes], inputs.up)
    else:
        frame = label_frame(model, segments, inputs.up)
        planner, budget_ms = Planner(model, settings), BudgetSettings.pick(values).budget_ms
        planner.warm_up(budget_ms)
        outcomes = planner.explain(frame, SelectionSettings(), budget_ms, time.monotonic())
    return Explained(model, kind, frame, outcomes, cloud.points if kind == "scan" else None)


def table(frame: LabelledFrame, outcomes: Sequence[Outcome]) -> str:
    """List the objects, a row each. A column with nothing in it is left out."""
    rows = [_row(frame, *numbered) for numbered in enumerate(outcomes)]
    names = [name for name in _COLUMNS if any(row.get(name) for row in rows)]
    cells = [names, *([printable(row.get(name, "")) for name in names] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    return "\n".join(lines) or "No object was found."


def _row(frame: LabelledFrame, index: int, outcome: Outcome) -> dict[str, str]:
    row = {
        "id": str(frame.segments.ids[index]),
        "class": frame.class_names[index],
        "prob.": f"{frame.probabilities[index]:.2f}",
        "points": str(frame.segments.counts[index]),
        "verdict": outcome.verdict,
    }
    if not (found := outcome.explanation):
        return row
    top = abs(found.weights).argmax()
    place = ", ".join(f"{value:.1f}" for value in found.partition.centres[top])
    return row | {
        "explained": found.class_name,
        "clusters": str(found.clusters),
        "samples": str(found.samples),
        "R2": "" if math.isnan(found.r2) else f"{found.r2:.2f}",
        "strongest": f"{found.weights[top]:+.2f} at ({place})",
        "details": ", ".join(f"{name} {value:.3g}" for name, value in found.details.items()),
    }
