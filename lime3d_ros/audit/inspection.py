"""All the work on one frame that needs no other frame. This is what workers run."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from ..arrays import Array
from ..clouds.axes import to_z_up
from ..clouds.bursts import join_burst
from ..clouds.cloud import Cloud
from ..clouds.segmenter import SegmenterSettings
from ..clouds.segments import InputSettings, Segments
from ..errors import CloudError
from ..methods.settings import ExplainSettings
from ..model.model import Model
from ..pipeline.labelling import LabelledFrame, segments_of
from ..pipeline.subjects import subjects_of
from .checks import Checks
from .display.scene import Scene
from .display.views import View, scene_view
from .frames import Frame
from .models import PortableModel
from .overlay_bag import overlay_messages
from .records import Record, describe, explanations_text
from .settings import FindingSettings


class Inspected(NamedTuple):
    """One object: its `record`, its explanations as JSON text, and a view of each of those."""

    record: Record
    explanations: str
    views: list[View]


@dataclass(frozen=True)
class Inspection:
    """A frame's objects and overlay messages, or the `fault` that made it unreadable.

    `losses` say why single clouds of a burst are missing.
    """

    objects: list[Inspected] = field(default_factory=list)
    messages: list[tuple[str, str, bytes]] = field(default_factory=list)
    scene: View | None = None
    fault: str = ""
    losses: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Inspector:
    """Segments, labels, explains and checks frames. The result depends on the frame alone."""

    main: PortableModel
    other: PortableModel | None
    explain: ExplainSettings
    inputs: InputSettings
    segmenter: SegmenterSettings
    thresholds: FindingSettings
    with_overlay: bool

    def __call__(self, frame: Frame) -> Inspection:
        """Inspect one frame."""
        up, (clouds, errors) = self.inputs.up, frame.decoded()
        if not clouds:
            return Inspection(fault=str(errors[0]))
        try:
            segments, theirs, scan = self.segment(clouds, frame.kind)
        except CloudError as error:
            return Inspection(fault=str(error))
        truth = frame.truth.classes_of(segments, up) if frame.truth else [None] * len(segments)
        upright = None if scan is None else to_z_up(scan, up)
        checks = Checks(self.explain, self.thresholds, up, upright)
        subjects = subjects_of(self.main.model, segments, up, checks.probing)
        rivals = subjects_of(self.other.model, theirs, up) if self.other else [None] * len(segments)
        notes = [checks(*each) for each in zip(segments, subjects, rivals, truth, strict=True)]
        outcomes = [note.outcome for note in notes]
        labelled = LabelledFrame.of(segments, [outcome.label for outcome in outcomes], up)
        objects = [
            Inspected(
                describe(labelled, index) | {"verdict": note.outcome.verdict} | note.measures,
                explanations_text(labelled, index, note.outcome, note.further),
                note.views,
            )
            for index, note in enumerate(notes)
        ]
        stamp = (frame.stamp_ns, frame.frame_id)
        return Inspection(
            objects,
            overlay_messages(labelled, outcomes, *stamp) if self.with_overlay else [],
            scene_view(Scene.of(labelled, outcomes, scan)) if frame.wants_scene else None,
            losses=list(map(str, errors)),
        )

    def segment(self, clouds: list[Cloud], kind: str) -> tuple[Segments, Segments, Array | None]:
        """Give the objects with each model's fields, and the scan (N, 3) if the frame is one."""
        model = self.main.model
        ours = theirs = self._segments(clouds, kind, model)
        if self.other and self.other.model.fields != model.fields:
            theirs = self._segments(clouds, kind, self.other.model)
        return ours, theirs, clouds[0].points if kind == "scan" else None

    def _segments(self, clouds: list[Cloud], kind: str, model: Model) -> Segments:
        if kind == "object":
            return join_burst(clouds, None, model.fields)
        if len(clouds) > 1:
            return join_burst(clouds, self.inputs.id_field, model.fields)
        return segments_of(clouds[0], kind, model, self.inputs, self.segmenter)
