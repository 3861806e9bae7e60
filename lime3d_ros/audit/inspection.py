"""All the work on one frame that needs no other frame. This is what workers run."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..clouds.axes import to_z_up
from ..clouds.segmenter import SegmenterSettings
from ..clouds.segments import InputSettings, Segments
from ..errors import CloudError
from ..methods.explanation import TOO_FEW_POINTS, Explanation
from ..methods.settings import ExplainSettings
from ..methods.subject import Subject
from ..model.model import UNKNOWN, Model
from ..pipeline.explaining import explain_subject
from ..pipeline.labelling import LabelledFrame, fit_boxes, segments_of
from ..pipeline.planner import Outcome
from ..pipeline.refinement import default_clusters
from .display.scene import Scene
from .display.views import View, object_view, scene_view, unexplained_view
from .fragility import least_removal
from .frames import Frame
from .models import PortableModel
from .overlay_bag import overlay_messages
from .records import Record, describe, explanations_text
from .remnants import ground_evidence
from .settings import FindingSettings

_BATCH = 64


class Inspected(NamedTuple):
    """One object: its `record`, its explanations as JSON text, and a view of each of those."""

    record: Record
    explanations: str
    views: list[View]


@dataclass(frozen=True)
class Inspection:
    """A frame's objects and overlay messages, or the `fault` that made it unreadable."""

    objects: list[Inspected] = field(default_factory=list)
    messages: list[tuple[str, str, bytes]] = field(default_factory=list)
    scene: View | None = None
    fault: str = ""


@dataclass
class _Notes:
    """What the checks of one object find."""

    outcome: Outcome
    measures: Record = field(default_factory=dict)
    further: dict[str, Outcome] = field(default_factory=dict)
    views: list[View] = field(default_factory=list)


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
        up = self.inputs.up
        try:
            segments, theirs, scan = self.segment(frame)
        except CloudError as error:
            return Inspection(fault=str(error))
        truth = frame.truth.classes_of(segments, up) if frame.truth else [None] * len(segments)
        upright = None if scan is None else to_z_up(scan, up)
        subjects = self._subjects(self.main.model, segments, clustered=True)
        rivals = self._subjects(self.other.model, theirs) if self.other else [None] * len(segments)
        each_object = zip(segments, subjects, rivals, truth, strict=True)
        notes = [self._inspect(*each, upright) for each in each_object]
        outcomes = [note.outcome for note in notes]
        labels = [outcome.explanation and outcome.explanation.label for outcome in outcomes]
        labelled = LabelledFrame(
            segments,
            [label.class_name if label else UNKNOWN for label in labels],
            np.array([label.probability if label else 0 for label in labels], np.float32),
            fit_boxes(segments, up),
            up,
        )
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
        )

    def segment(self, frame: Frame) -> tuple[Segments, Segments, Array | None]:
        """Give the objects with each model's fields, and the scan (N, 3) if the frame is one."""
        clouds, model = frame.clouds(), self.main.model
        other = self.other.model if self.other else model
        found = []
        for each in (model, other) if other.fields != model.fields else (model,):
            if frame.kind == "object":
                objects = [cloud.with_fields(each.fields) for cloud in clouds if len(cloud.points)]
                found.append(Segments.join(objects) if objects else Segments.none())
            else:
                found.append(segments_of(clouds[0], frame.kind, each, self.inputs, self.segmenter))
        return found[0], found[-1], clouds[0].points if frame.kind == "scan" else None

    def _subjects(
        self, model: Model, segments: Segments, clustered: bool = False
    ) -> Iterator[Subject | None]:
        """Give None for an object with no shape. Batches are faster, and bound the memory."""
        objects, up = list(segments), self.inputs.up
        for start in range(0, len(objects), _BATCH):
            prepared = model.preprocessing.prepare_all(objects[start : start + _BATCH], up)
            batch = [Subject(model, each, up) if each else None for each in prepared]
            if clustered and (shaped := list(filter(None, batch))):
                wanted = self._probing.clusters
                counts = [wanted or default_clusters(len(each.prepared.rows)) for each in shaped]
                Subject.cluster_all(shaped, self._probing, counts)
                shaped.clear()
            while batch:
                yield batch.pop(0)  # so that its features are freed after use

    def _inspect(
        self,
        points: Array,
        subject: Subject | None,
        rival: Subject | None,
        truth: str | None,
        scan: Array | None,
    ) -> _Notes:
        up = self.inputs.up
        if subject is None:
            view = unexplained_view(points, TOO_FEW_POINTS, up)
            return _Notes(
                Outcome(TOO_FEW_POINTS), {"true_class": truth} if truth else {}, {}, [view]
            )
        explanation = explain_subject(subject, self.explain)
        notes, label = _Notes(Outcome(explanation.verdict, explanation)), subject.label.class_name
        marks = {} if label == UNKNOWN else self._probe(subject, explanation, scan, notes.measures)
        notes.views.append(object_view(f"for {explanation.class_name}", explanation, up, marks))
        if truth:
            notes.measures["true_class"] = truth
        if truth and truth != label:
            if label != explanation.class_name and label in subject.model.class_names:
                self._add(notes, "label_explanation", subject, label, "for {}")
                notes.views[:] = [notes.views[1] | {"marks": notes.views[0]["marks"]}]
            self._add(notes, "truth_explanation", subject, truth, "for {}, the truth")
        if rival:
            notes.measures["other_class"] = rival.label.class_name
            notes.measures["other_probability"] = rival.label.probability
            if rival.label.class_name != label:
                self._add(notes, "other_explanation", rival, "", "other model, for {}")
        return notes

    @cached_property
    def _probing(self) -> ExplainSettings:
        """Give the settings that the checks use: they need LIME's weights for the label."""
        if self.explain.method != "lime":
            return ExplainSettings()
        return replace(self.explain, target="", flip="remove")

    def _probe(
        self, subject: Subject, explanation: Explanation, scan: Array | None, measures: Record
    ) -> dict[str, Array]:
        """Measure what a recognised label rests on, and mark the points of any finding."""
        if self._probing != self.explain:
            explanation = explain_subject(subject, self._probing)
        removal = least_removal(subject, explanation)
        ground_share, remnants = ground_evidence(explanation, self.inputs.up, scan)
        measures["removal_share"] = removal and round(removal.share, 4)
        measures["class_after_removal"] = removal and removal.class_name
        measures["ground_share"] = round(ground_share, 4)
        marks = {}
        if removal and measures["removal_share"] <= self.thresholds.small_part:
            marks["fragile"] = removal.removed
        if measures["ground_share"] >= self.thresholds.ground_evidence:
            marks["ground"] = remnants
        return marks

    def _add(self, notes: _Notes, name: str, subject: Subject, target: str, title: str) -> None:
        explanation = explain_subject(subject, replace(self.explain, target=target))
        notes.further[name] = Outcome(explanation.verdict, explanation)
        title = title.format(explanation.class_name)
        notes.views.append(object_view(title, explanation, self.inputs.up))
