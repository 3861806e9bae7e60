"""The doctor's look at a cloud or a recording."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field

from ..clouds.bags import Bag, open_recording
from ..clouds.bags.messages import deserialize
from ..clouds.cloud import Cloud
from ..clouds.segments import InputSettings, input_kind, width_m
from ..errors import CloudError
from .findings import cloud_findings, loss_findings, model_mismatch

_SCANS = 30
_ADVICE = {
    "scan": "a scan: give it as points_topic",
    "segments": "segments with ids: give it as segments_topic",
    "object": "one object: give it as segments_topic",
}


@dataclass
class Checkup:
    """What was seen, as lines, and what is wrong, by kind."""

    facts: list[str] = field(default_factory=list)
    findings: dict[str, str] = field(default_factory=dict)


def check_cloud(
    checkup: Checkup, cloud: Cloud, inputs: InputSettings, use: str | None = None
) -> None:
    """Describe and check a cloud. `use` is what its reader takes a cloud without ids for."""
    points, kind = cloud.require_points().points, input_kind(cloud, inputs.id_field)
    if inputs.id_field:
        cloud.field(inputs.id_field)
    checkup.facts += [
        f"{len(points)} valid points and {cloud.dropped} missing returns, "
        f"{width_m(points):.1f} wide; fields: {', '.join(cloud.columns)}.",
        f"It looks like {_ADVICE[kind]}.",
    ]
    checkup.findings |= cloud_findings(
        points, kind if kind == "segments" else use or kind, inputs.up
    )


def check_recording(path: str, topic: str, inputs: InputSettings) -> Checkup:
    """Check the first clouds of a recording, and the models of any results recorded with them."""
    checkup = Checkup()
    try:
        recording = open_recording(path, topic)
        scans = [scan.stamp_ns for scan in itertools.islice(recording, _SCANS)]
        checkup.facts.append(f"{recording.topic or path}: {recording.count} clouds.")
        if recording.bag:
            checkup.findings |= _model_findings(recording.bag)
        checkup.findings |= {problem: problem for problem in recording.problems}
        if (first := next(iter(recording), None)) is None:
            raise CloudError("there is no cloud in it; record again while the driver runs")
        check_cloud(checkup, first.cloud(), inputs)
        if recording.bag:
            checkup.findings |= loss_findings(scans, len(first.message().data))
    except CloudError as error:
        checkup.findings["unusable"] = str(error)
    return checkup


def _model_findings(bag: Bag) -> dict[str, str]:
    ids = []
    for kinds in (("Labels", "Classified"), ("Explanations",)):
        types = [f"lime3d_ros/msg/{kind}" for kind in kinds]
        names = [topic.name for topic in bag.topics if topic.type_name in types]
        if names and (stored := next(iter(bag.messages(names)), None)):
            ids.append(deserialize(stored).model_id)
    return {"model": model_mismatch(*ids)} if len(set(ids)) == 2 else {}
