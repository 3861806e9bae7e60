"""The content of summary.json."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .. import __version__
from .gates import judge
from .inspection import Inspector
from .job import Job
from .models import PortableModel
from .progress import Progress
from .records import VERSION
from .sources import Source


def summarise(
    job: Job, inspector: Inspector, sources: Sequence[Source], progress: Progress
) -> dict[str, Any]:
    """Describe a finished audit. Nothing in it depends on the clock or the machine."""
    recordings = [_recording(*pair) for pair in zip(sources, progress.recordings, strict=True)]
    problems, notes = (
        [
            f"{each['path']}: {text}" if len(sources) > 1 and each["input"] else text
            for each in recordings
            for text in each[key]
        ]
        for key in ("problems", "notes")
    )
    figures = progress.tally.summary()
    return {
        "version": VERSION,
        "lime3d_ros": __version__,
        "complete": not problems,
        "problems": problems,
        "notes": notes,
        "model_id": inspector.main.model.model_id,
        "model": _model(inspector.main),
        "other_model": inspector.other and _model(inspector.other),
        **figures,
        "tracks": progress.tracker.tracks_made,
        "gates": judge(figures["shares"], job.gates),
        "recordings": recordings,
        "settings": job.settings(),
    }


def _model(portable: PortableModel) -> dict[str, Any]:
    model = portable.model
    return {"name": portable.name, "model_id": model.model_id, "class_names": model.class_names}


def _recording(source: Source, seen: dict[str, Any]) -> dict[str, Any]:
    notes = list(source.notes)
    if source.truth and not seen["frames_with_truth"]:
        notes.append(f"no {source.truth.key} in {source.truth.path} is that of an audited frame")
    return {
        "path": str(source.path),
        "topic": source.topic,
        "input": source.kind,
        "truth": source.truth and str(source.truth.path),
        **seen,
        "problems": [*source.problems, *seen["problems"]],
        "notes": notes,
    }
