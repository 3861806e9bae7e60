"""Computing the explanations of a live recording again, and comparing them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..clouds.bags import Bag
from ..clouds.bags.messages import deserialize
from ..clouds.bags.storage import Stored
from ..clouds.pointcloud2 import stamp_ns_of
from ..errors import CloudError, Lime3dError, ModelError, SettingsError
from ..methods.explanation import TOO_FEW_POINTS, Explanation
from ..methods.subject import Subject
from ..model.preprocessing import TooFewPointsError
from ..pipeline.explaining import explain_subject
from ..pipeline.labelling import frame_of
from ..pipeline.records import recorded_settings
from .meter import metered
from .models import PortableModel
from .records import VERSION
from .settings import WorkSettings
from .workers import spread

CLASSIFIED, EXPLANATIONS = "lime3d_ros/msg/Classified", "lime3d_ros/msg/Explanations"
TOLERANCE = 1e-3
"""Of an object's largest weight. Processors round float32 differently."""
_LEAST_TOLERANCE = 1e-4
_MOST_WAITING = 128  # messages without their partner
_MOST_LISTED = 1000


class _Checked(NamedTuple):
    explanations: int
    differences: list[dict[str, Any]]
    fault: str = ""


def verify(
    paths: list[Path], model: PortableModel, library: str, work: WorkSettings
) -> dict[str, Any]:
    """Check every explanation in the bags. `library` stands in for one that a record names."""
    counts = {"frames": 0, "explanations": 0, "different": 0, "unpaired_frames": 0}
    differences: list[dict[str, Any]] = []
    problems: list[str] = []
    for path in paths:
        bag = Bag(path)
        expected = sum(n for topic, n in bag.topics.items() if topic.type_name == EXPLANATIONS)
        with closing(
            spread(_Verifier(model, library), _pairs(bag, counts), work, expected)
        ) as done:
            for _, checked in metered(done, expected):
                if checked.fault:
                    bag.problems.add(checked.fault)
                counts["frames"] += not checked.fault
                counts["explanations"] += checked.explanations
                counts["different"] += len(checked.differences)
                differences += [{"path": str(path)} | each for each in checked.differences]
                del differences[_MOST_LISTED:]
        problems += [f"{path}: {problem}" for problem in bag.problems]
    if not counts["explanations"]:
        raise CloudError(" ".join(["the recording holds no explanation to check.", *problems[:3]]))
    result = {"version": VERSION, "model_id": model.model.model_id, "complete": not problems}
    return result | counts | {"differences": differences, "problems": problems}


def _pairs(bag: Bag, counts: dict[str, int]) -> Iterator[tuple[Stored, Stored]]:
    """Give each frame's Classified and Explanations, in whichever order they were recorded."""
    types = {topic.type_name for topic in bag.topics}
    if missing := [name for name in (CLASSIFIED, EXPLANATIONS) if name not in types]:
        raise CloudError(f"{bag.path}: it holds no {missing[0]}; record with record:=DIR")
    waiting: dict[str, dict[int, Stored]] = {CLASSIFIED: {}, EXPLANATIONS: {}}
    for stored in bag.messages({topic.name for topic in bag.topics if topic.type_name in waiting}):
        try:
            number, own = deserialize(stored).frame_number, waiting[stored.topic.type_name]
        except (CloudError, AttributeError, KeyError) as error:
            bag.problems.add(f"A message of {stored.topic.name} is lost: {error}.")
            continue
        own[number] = stored
        counts["unpaired_frames"] += stored.topic.type_name == EXPLANATIONS
        if all(number in messages for messages in waiting.values()):
            counts["unpaired_frames"] -= 1
            yield waiting[CLASSIFIED].pop(number), waiting[EXPLANATIONS].pop(number)
        elif len(own) > _MOST_WAITING:
            del own[next(iter(own))]


@dataclass(frozen=True)
class _Verifier:
    portable: PortableModel
    library: str

    def __call__(self, pair: tuple[Stored, Stored]) -> _Checked:
        classified, explained = map(deserialize, pair)
        model, number = self.portable.model, int(explained.frame_number)
        if explained.model_id != model.model_id:
            raise ModelError(
                f"the recording was made with model {explained.model_id[:12]}, not "
                f"{model.model_id[:12]}; name that one with --model"
            )
        if not (records := [each for each in explained.explanations if each.samples]):
            return _Checked(0, [])
        try:
            frame = frame_of(classified, model.fields)
        except Lime3dError as error:
            return _Checked(0, [], f"Frame {number} is lost: {error}.")
        objects = dict(zip(frame.segments.ids.tolist(), frame.segments, strict=True))
        place = {"frame_number": number, "stamp_ns": stamp_ns_of(explained)}
        differences = [
            place | {"segment_id": record.segment_id, "difference": difference}
            for record in records
            if (difference := self._check(record, objects.get(record.segment_id), frame.up))
        ]
        return _Checked(len(records), differences)

    def _check(self, record: Any, points: Array | None, up: str) -> str:
        if points is None:
            return "the frame has no such segment"
        try:
            settings = recorded_settings(record)
        except (ValueError, TypeError, RecursionError) as error:
            return f"its settings are not valid: {error}"
        # A bag may come from anywhere, so it never decides which folder is read.
        if settings.method == "exemplar" and settings.library and not self.library:
            raise SettingsError(
                f"the recording used the examples in {settings.library}; name them with --library"
            )
        settings = replace(settings, library=settings.library and self.library)
        try:
            again = explain_subject(Subject(self.portable.model, points, up), settings)
        except SettingsError as error:
            return f"its settings are not valid: {error}"
        except TooFewPointsError:
            return f"it is now {TOO_FEW_POINTS}"
        return _difference(vars(record), again)


def _difference(record: dict[str, Any], again: Explanation) -> str:
    exact = {"class_name": again.label.class_name, "samples": again.samples}
    for name, value in (exact | {"clusters": again.clusters}).items():
        if record[name] != value:
            return f"{name} was {record[name]}, and is now {value}"
    slack = max(TOLERANCE * float(np.abs(again.weights).max()), _LEAST_TOLERANCE)
    close: dict[str, tuple[Any, float]] = {
        "probability": (again.label.probability, TOLERANCE),
        "weights": (again.weights, slack),
        "standard_errors": (again.standard_errors, slack),
        "centres": (again.partition.centres, TOLERANCE),
    }
    for name, (values, tolerance) in close.items():
        old, new = np.ravel(record[name]), np.ravel(values)
        if old.shape != new.shape:
            return f"there were {len(old)} {name}, and are now {len(new)}"
        if (apart := ~np.isclose(old, new, 0, tolerance, equal_nan=True)).any():
            return f"{name} moved by up to {np.abs(old[apart] - new[apart]).max():.3g}"
    if record["verdict"] != again.verdict:
        return f"verdict was {record['verdict']}, and is now {again.verdict}"
    return ""
