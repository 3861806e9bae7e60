"""Explaining one object, and measuring what its label rests on."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

from ..arrays import Array
from ..errors import ModelError
from ..methods.explanation import TOO_FEW_POINTS, Explanation
from ..methods.settings import ExplainSettings
from ..methods.subject import Subject
from ..model.model import UNKNOWN
from ..pipeline.explaining import explain_subject
from ..pipeline.outcome import Outcome
from .display.views import View, object_view, unexplained_view
from .fragility import least_removal
from .records import Record
from .remnants import ground_evidence
from .settings import FindingSettings


@dataclass
class Notes:
    """What the checks of one object find. `further` explanations are of other classes."""

    outcome: Outcome
    measures: Record = field(default_factory=dict)
    further: dict[str, Outcome] = field(default_factory=dict)
    views: list[View] = field(default_factory=list)


@dataclass(frozen=True)
class Checks:
    """The checks of one frame's objects. `scan` (M, 3) is z-up, if the frame is a scan."""

    explain: ExplainSettings
    thresholds: FindingSettings
    up: str
    scan: Array | None

    @cached_property
    def probing(self) -> ExplainSettings:
        """Give the settings that the checks use: they need LIME's weights for the label."""
        if self.explain.method != "lime":
            return ExplainSettings()
        return replace(self.explain, target="", flip="remove")

    def __call__(
        self, points: Array, subject: Subject | None, rival: Subject | None, truth: str | None
    ) -> Notes:
        """Check an object against its `truth`, and against its `rival` under the other model."""
        measures = {"true_class": truth} if truth else {}
        if subject is None:
            view = unexplained_view(points, TOO_FEW_POINTS, self.up)
            return Notes(Outcome(TOO_FEW_POINTS), measures, views=[view])
        explanation, label = explain_subject(subject, self.explain), subject.label.class_name
        found, marks = ({}, {}) if label == UNKNOWN else self._probe(subject, explanation)
        view = object_view(f"for {explanation.class_name}", explanation, self.up, marks)
        notes = Notes(Outcome.of(explanation), found | measures, views=[view])
        if truth and truth != label:
            if label != explanation.class_name and label in subject.model.class_names:
                self._add(notes, "label_explanation", subject, label, "for {}")
                notes.views[:] = [notes.views[1] | {"marks": view["marks"]}]
            self._add(notes, "truth_explanation", subject, truth, "for {}, the truth")
        if rival:
            notes.measures["other_class"] = rival.label.class_name
            notes.measures["other_probability"] = rival.label.probability
            if rival.label.class_name != label:
                try:
                    self._add(notes, "other_explanation", rival, "", "other model, for {}")
                except ModelError as error:
                    raise ModelError(f"the --compare model: {error}") from error
        return notes

    def _probe(self, subject: Subject, explanation: Explanation) -> tuple[Record, dict[str, Array]]:
        """Measure what a recognised label rests on, and mark the points of any finding."""
        if self.probing != self.explain:
            explanation = explain_subject(subject, self.probing)
        removal = least_removal(subject, explanation)
        ground_share, remnants = ground_evidence(explanation, self.up, self.scan)
        measures: Record = {
            "removal_share": removal and round(removal.share, 4),
            "class_after_removal": removal and removal.class_name,
            "ground_share": round(ground_share, 4),
        }
        marks = {}
        if removal and measures["removal_share"] <= self.thresholds.small_part:
            marks["fragile"] = removal.removed
        if measures["ground_share"] >= self.thresholds.ground_evidence:
            marks["ground"] = remnants
        return measures, marks

    def _add(self, notes: Notes, name: str, subject: Subject, target: str, title: str) -> None:
        explanation = explain_subject(subject, replace(self.explain, target=target))
        notes.further[name] = Outcome.of(explanation)
        notes.views.append(object_view(title.format(explanation.class_name), explanation, self.up))
