"""An audit from start to end."""

from __future__ import annotations

import itertools
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import __version__
from ..errors import CloudError, Lime3dError
from .frames import Frame
from .gallery import Gallery
from .inspection import Inspector
from .job import Job
from .meter import metered
from .progress import Progress
from .report.page import audit_page
from .sources import Source
from .summary import summarise
from .workers import spread
from .workspace import Workspace

_CHECKPOINT_S = (0.5, 20.0)  # between checkpoints: a quarter of the time so far, within these


def run_audit(
    job: Job, inspector: Inspector, sources: Sequence[Source], out: Path, overwrite: bool
) -> dict[str, Any]:
    """Audit the sources into `out`, or go on where the same audit broke off. Give the summary."""
    identity = {
        "lime3d_ros version": __version__,
        "input": [source.identity() for source in sources],
        "model": [each and each.model.model_id for each in (inspector.main, inspector.other)],
        **{"--" + name.replace("_", "-"): value for name, value in job.settings().items()},
    }
    workspace = Workspace(out, identity, job.output.overlay)
    with workspace.claimed([*job.paths, *job.truth], overwrite):
        try:
            with workspace.writing():
                progress = _inspect_all(job, inspector, sources, workspace)
            summary = summarise(job, inspector, sources, progress)
            if summary["frames"]:
                workspace.finish(summary, audit_page(summary, progress))
                return summary
        except OSError as error:
            raise Lime3dError(
                f"the audit in {out} is unfinished: {error}. Repeat the command to resume it"
            ) from error
        workspace.discard()
    raise CloudError(" ".join(["no frame was audited.", *summary["problems"][:3]]) + _hint(job))


def _hint(job: Job) -> str:
    ranged = job.frames.start_s or job.frames.end_s
    return " --start-s and --end-s count seconds from the first cloud." if ranged else ""


def _inspect_all(
    job: Job, inspector: Inspector, sources: Sequence[Source], workspace: Workspace
) -> Progress:
    if workspace.resumed:
        progress = Progress.restore(workspace.resumed)
    else:
        progress = Progress.start(Gallery(job.output.report_objects), len(sources))
    counts = [source.expected_frames(job.frames) for source in sources]
    expected = 0 if None in counts else sum(filter(None, counts))
    model_id, started = inspector.main.model.model_id, time.monotonic()
    due = started + _CHECKPOINT_S[0]
    with closing(spread(inspector, _frames(job, sources, progress), job.work, expected)) as results:
        for frame, inspection in metered(results, expected, progress.taken):
            workspace.append(progress.absorb(frame, inspection, model_id, job.thresholds))
            for topic, type_name, data in inspection.messages:
                workspace.publish(topic, type_name, data, progress.overlay_time_ns(frame))
            if (now := time.monotonic()) > due:
                workspace.checkpoint(progress.state())
                due = now + min(max((now - started) / 4, _CHECKPOINT_S[0]), _CHECKPOINT_S[1])
    workspace.checkpoint(progress.state())
    return progress


def _frames(job: Job, sources: Sequence[Source], progress: Progress) -> Iterator[Frame]:
    """Give the frames not yet taken. Those before are read again, which finds their damage."""
    frames = (frame for i, source in enumerate(sources) for frame in source.frames(i, job.frames))
    for frame in itertools.islice(frames, progress.taken, None):
        portable = frame.portable() if job.work.scheduler else frame
        yield replace(portable, wants_scene=progress.scene is None)
