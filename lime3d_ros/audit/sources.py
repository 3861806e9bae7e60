"""The recordings of an audit: opened, recognised, and paired with their ground truth."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..clouds.bags import Recording, open_recording
from ..clouds.bursts import is_burst_part
from ..clouds.segments import input_kind
from ..errors import CloudError
from ..pipeline.findings import cloud_findings
from .frames import Frame, first_cloud, select_frames
from .inspection import Inspector
from .job import Job
from .settings import RangeSettings
from .truth.labels import GroundTruth


@dataclass(frozen=True)
class Source:
    """A `recording` whose clouds are of one `kind`, or None and the `fault`.

    `in_bursts` says that its first cloud is one object, so a frame may be many messages.
    """

    path: Path
    recording: Recording | None = None
    kind: str = ""
    id_field: str = ""
    in_bursts: bool = False
    truth: GroundTruth | None = None
    notes: list[str] = field(default_factory=list)
    fault: str = ""

    @property
    def topic(self) -> str:
        """Name the topic. A folder of scans has none."""
        return self.recording.topic if self.recording else ""

    @property
    def problems(self) -> list[str]:
        """Say what could not be read so far."""
        return self.recording.problems if self.recording else [self.fault]

    def frames(self, index: int, settings: RangeSettings) -> Iterator[Frame]:
        """Give the chosen frames, as those of recording `index`."""
        if not self.recording:
            return
        for frame in select_frames(self.recording, self.kind, self.id_field, settings):
            truth = self.truth.at(frame.number, frame.stamp_ns, frame.file) if self.truth else None
            yield replace(frame, recording=index, truth=truth)

    def expected_frames(self, settings: RangeSettings) -> int | None:
        """Count the frames in advance, where an index tells."""
        if not self.recording:
            return 0
        if settings.start_s or settings.end_s or self.in_bursts:
            return None
        return math.ceil(self.recording.count / settings.every) or None

    def identity(self) -> list[Any]:
        """Give what changes when the input does."""
        stats = [(file, file.stat()) for file in (self.recording.files if self.recording else ())]
        files = [[str(file.resolve()), stat.st_size, stat.st_mtime_ns] for file, stat in stats]
        return [files, self.truth and self.truth.digest]


def open_sources(job: Job, inspector: Inspector) -> list[Source]:
    """Open every recording. Among several, an unusable one costs only itself."""
    for path in (*job.paths, *job.truth):
        if not path.exists():
            raise CloudError(f"{path}: no such file or folder")
    names = inspector.main.model.class_names
    labels = {path: GroundTruth(path, names, job.truth_classes) for path in set(job.truth)}
    truths: Sequence[GroundTruth | None] = [labels[path] for path in job.truth] or [None]
    sources = [
        _open(path, truths[index % len(truths)], job, inspector)
        for index, path in enumerate(job.paths)
    ]
    if not any(source.recording for source in sources):
        raise CloudError("\n".join(source.fault for source in sources))
    return sources


def _open(path: Path, truth: GroundTruth | None, job: Job, inspector: Inspector) -> Source:
    try:
        recording = open_recording(path, job.frames.topic)
        cloud = first_cloud(recording)
    except CloudError as error:
        return Source(path, fault=str(error))
    id_field = job.inputs.id_field
    kind = job.kind or input_kind(cloud, id_field)
    try:
        inspector.segment([cloud], kind)
    except CloudError as error:
        return Source(path, fault=f"{path}: {error}")
    found = cloud_findings(cloud.points, kind, job.inputs.up)
    if "scan_as_object" in found:
        found["scan_as_object"] = "a cloud far wider than any object is taken as one object"
    in_bursts = kind == "object" or (kind == "segments" and is_burst_part(cloud, id_field))
    return Source(path, recording, kind, id_field, in_bursts, truth, list(found.values()))
