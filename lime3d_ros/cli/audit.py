"""`lime3d audit`."""

from __future__ import annotations

import argparse
import json
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..audit.findings import KINDS
from ..audit.job import Job
from ..audit.models import PortableModel
from ..audit.overlay_bag import overlay_frame_id
from ..audit.run import run_audit
from ..audit.settings import (
    FindingSettings,
    GateSettings,
    OutputSettings,
    RangeSettings,
    WorkSettings,
)
from ..audit.sources import open_sources
from ..audit.verification import verify
from ..audit.workspace import OVERLAY, REPORT
from ..clouds.segmenter import SegmenterSettings
from ..clouds.segments import InputSettings
from ..errors import SettingsError
from ..methods.settings import ExplainSettings
from ..model.loading import ModelSettings
from ..writing import refuse_existing, replacing
from .explain import READ_AS
from .flags import add_input_kind, add_settings, check_folder_out
from .main import printable, say

FAILED, INCOMPLETE = 1, 3
_GROUPS: dict[str, tuple[Any, str]] = {
    "model": (ModelSettings, "model"),
    "frames": (RangeSettings, "frames"),
    "work": (WorkSettings, "work"),
    "output": (OutputSettings, "output"),
    "thresholds": (FindingSettings, "findings"),
    "gates": (GateSettings, "gates: a share past its limit gives exit status 1"),
    "explain": (ExplainSettings, "explanation"),
    "inputs": (InputSettings, "input"),
    "segmenter": (SegmenterSettings, "segmenting a scan"),
}
_MOST_PRINTED = 20


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add = parser.add_argument
    add("bags", nargs="+", type=Path, metavar="BAG", help="a bag, or a folder of scans")
    add("--out", type=Path, metavar="DIR", help="the folder for the report, records and overlay")
    add("--overwrite", action="store_true", help="replace an earlier audit in DIR")
    add_input_kind(parser)
    add(
        "--truth",
        type=Path,
        action="append",
        default=[],
        metavar="LABELS",
        help="ground truth, as a CSV file or KITTI's label_2 folder; once, or once per BAG",
    )
    add(
        "--truth-classes",
        default="",
        metavar="TEXT",
        help="the model's names for the labels' classes, as in Van=car,Misc= (which drops Misc)",
    )
    add("--compare", metavar="OTHER_MODEL", help="show where this second model disagrees")
    add(
        "--verify",
        action="store_true",
        help="instead of auditing, compute the explanations of a record:=DIR bag again",
    )
    for settings, title in _GROUPS.values():
        add_settings(parser, settings, title)


def run(arguments: argparse.Namespace) -> int:
    """Audit or verify, and print the outcome."""
    job = Job(
        arguments.bags,
        arguments.truth,
        arguments.truth_classes,
        arguments.input or "",
        arguments.compare,
        **{name: settings.pick(vars(arguments)) for name, (settings, _) in _GROUPS.items()},
    )
    if arguments.out:
        check_folder_out(arguments.out)
    if arguments.verify:
        result = _verify(job, arguments.out, arguments.overwrite)
        failed, lines = result["different"], _verification_lines(result)
    elif arguments.out:
        result = _audit(job, arguments.out, arguments.overwrite)
        failed = not all(gate["passed"] for gate in result["gates"])
        lines = _audit_lines(result, arguments.out)
    else:
        raise SettingsError("name the folder for the results with --out DIR")
    for line in lines:
        print(_one_line(line))
    for problem in result["problems"][:_MOST_PRINTED]:
        say(_one_line(f"Incomplete: {problem}"))
    return FAILED if failed else 0 if result["complete"] else INCOMPLETE


def _audit(job: Job, out: Path, overwrite: bool) -> dict[str, Any]:
    inspector = job.inspector()
    sources = open_sources(job, inspector)
    for source in sources:
        name = f"{source.path} {source.topic}".strip()
        said = source.fault or f"{name}: each cloud is read as {READ_AS[source.kind]}."
        say(_one_line(said))
    try:
        return run_audit(job, inspector, sources, out, overwrite)
    except KeyboardInterrupt:
        say("Interrupted. Repeat the command to resume.")
        raise


def _audit_lines(summary: Mapping[str, Any], out: Path) -> Iterator[str]:
    counts = (f"{name}: {summary[name]:,}" for name in ("frames", "objects", "recognised"))
    yield ", ".join(counts).capitalize()
    for name in (*KINDS, "reliable"):
        if (share := summary["shares"][name]) is not None:
            count = f"{summary['findings'][name]:,}" if name in KINDS else ""
            yield f"  {name:<15}{count:>10}{share:8.1%}"
    for gate in summary["gates"]:
        measured = "nothing" if gate["measured"] is None else f"{gate['measured']:.4g}"
        verdict = "passed" if gate["passed"] else "FAILED"
        yield f"Gate {gate['gate']} {gate['limit']:g}: {verdict}, measured {measured}"
    yield from (f"Note: {note}" for note in summary["notes"][:_MOST_PRINTED])
    yield f"Report: {out / REPORT}"
    if summary["settings"]["overlay"] != "none":
        frame_id = next(each["frame_id"] for each in summary["recordings"] if each["frames"])
        play = shlex.join(["ros2", "bag", "play", str(out / OVERLAY)])
        yield f"Overlay: {play}   (fixed frame: {overlay_frame_id(frame_id)})"


def _verify(job: Job, out: Path | None, overwrite: bool) -> dict[str, Any]:
    chosen = (job.frames, job.gates) != (RangeSettings(), GateSettings())
    if chosen or job.truth or job.compare is not None:
        raise SettingsError("--verify checks a whole bag: no frames, gates, --truth or --compare")
    file = out and out / "verification.json"
    if file and not overwrite:
        refuse_existing(file)
    model = PortableModel.load(job.model.model, job.model.device)
    result = verify(job.paths, model, job.explain.library, job.work)
    if file:
        with replacing(file) as partial:
            partial.write_text(json.dumps(result, indent=2) + "\n", "utf-8")
    return result


def _verification_lines(result: Mapping[str, Any]) -> Iterator[str]:
    for each in result["differences"][:_MOST_PRINTED]:
        yield "{path}, frame {frame_number}, segment {segment_id}: {difference}".format_map(each)
    total = "Computed {explanations} explanations of {frames} frames again: {different} differ."
    yield total.format_map(result)
    if unpaired := result["unpaired_frames"]:
        yield f"Frames not checked, as their classified message was not recorded: {unpaired}."


def _one_line(text: str) -> str:
    return printable(text.replace("\n", "\\n"))
