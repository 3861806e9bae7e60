"""Time and memory at ten times the points, the objects and the samples, and start-up times."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

from common import data, median_s, print_table

# isort: split
import numpy as np
from subjects import largest_real_objects, real_frames

from lime3d_ros import explain, load_model, read_cloud
from lime3d_ros.clouds.files import cloud_files
from lime3d_ros.clouds.segmenter import SegmenterSettings, segment
from lime3d_ros.clouds.segments import Segments
from lime3d_ros.methods.settings import ExplainSettings
from lime3d_ros.pipeline.labelling import label_frame
from lime3d_ros.pipeline.overlay import overlay
from lime3d_ros.pipeline.planner import Planner
from lime3d_ros.pipeline.priority import SelectionSettings

MODEL = load_model()


def cost(run: Callable[[], object]) -> tuple[float, float]:
    """Give milliseconds and the peak of allocated megabytes."""
    seconds = median_s(run)
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds * 1e3, peak / 1e6


def growth() -> list[list[object]]:
    """Run each job at its size and at ten times that."""
    car, objects = largest_real_objects(1)[0], list(real_frames()[0])
    planner = Planner(MODEL, ExplainSettings(clusters=8))
    planner.warm_up(50)

    def points(times: int) -> Callable[[], object]:
        noise = np.random.default_rng(0).normal(0, 0.01, (10 * times, *car.shape))
        cloud = (car + noise).reshape(-1, 3)
        return lambda: explain(MODEL, cloud, clusters=128, samples=1024)

    def frame(times: int) -> Callable[[], object]:
        segments = Segments.join(objects * times)

        def run() -> None:
            labelled = label_frame(MODEL, segments)
            overlay(labelled, planner.explain(labelled, SelectionSettings(), 6e4, time.monotonic()))

        return run

    def samples(times: int) -> Callable[[], object]:
        return lambda: explain(MODEL, car, clusters=128, samples=1024 * times)

    rows: list[list[object]] = []
    jobs = {"10,240 points": points, f"{len(objects)} objects": frame, "1024 samples": samples}
    for name, job in jobs.items():
        (ms, mb), (more_ms, more_mb) = cost(job(1)), cost(job(10))
        rows.append([name, f"{ms:.1f}", f"{more_ms / ms:.1f}", f"{mb:.1f}", f"{more_mb / mb:.1f}"])
    return rows


def sensors() -> list[list[object]]:
    """Time each stage in Python, and the whole command, on each sensor's scan."""
    rows: list[list[object]] = []
    for path in cloud_files(data("sensors")):
        scan = read_cloud(path)
        segments = segment(scan, SegmenterSettings())
        stages = [
            lambda path=path: read_cloud(path),
            lambda scan=scan: segment(scan, SegmenterSettings()),
            lambda segments=segments: label_frame(MODEL, segments),
            lambda segments=segments: [explain(MODEL, points) for points in segments],
            lambda path=path: command("lime3d", "explain", path),
        ]
        times = [f"{median_s(stage, 3) * 1e3:.0f}" for stage in stages]
        rows.append([path.name.partition("_")[0], len(scan), len(segments), *times])
    return rows


def command(*words: object) -> None:
    """Run a command that must succeed, or find a problem."""
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True)
    if done.returncode > 1:
        sys.exit(done.stderr)


def commands(scratch: Path) -> list[list[object]]:
    """Time commands on small inputs, where start-up dominates."""
    car, scans = scratch / "car.npy", data("street-sequence")
    np.save(car, largest_real_objects(1)[0])
    python = f"import lime3d_ros as l; l.explain(l.load_model(), l.read_cloud({str(car)!r}))"
    lines = {
        "lime3d --help (0.3 s)": ["lime3d", "--help"],
        "Python: import, load, explain": [sys.executable, "-c", python],
        "lime3d explain OBJECT": ["lime3d", "explain", car],
        "lime3d explain OBJECT --out PNG": ["lime3d", "explain", car, "--out", scratch / "a.png"],
        "lime3d doctor FOLDER": ["lime3d", "doctor", scans],
        "lime3d audit OBJECT": ["lime3d", "audit", car, "--out", scratch / "a", "--overwrite"],
        "lime3d evaluate OBJECT": ["lime3d", "evaluate", car],
    }
    return [
        [name, f"{median_s(lambda w=words: command(*w), 3):.2f}"] for name, words in lines.items()
    ]


if __name__ == "__main__":
    print_table(["job", "ms", "at 10x (<= 10)", "MB", "at 10x (<= 10)"], growth())
    stages = ["read", "segment", "label", "explain all", "lime3d explain"]
    print_table(["sensor", "points", "objects", *(f"{stage} ms" for stage in stages)], sensors())
    with tempfile.TemporaryDirectory() as folder:
        print_table(["start-up (target)", "s"], commands(Path(folder)))
