"""An audit's speed against the recording's, its gain from a second process, and its memory.

The bag plays twelve real scans of about 120,000 points forth and back at 10 Hz. Each audit is the
whole command at default settings, start-up included, on two cores.
"""

from __future__ import annotations

import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import common

from lime3d_ros.clouds.bags import BagWriter
from lime3d_ros.clouds.bags.messages import cloud_message
from lime3d_ros.clouds.files import cloud_files, load_cloud
from lime3d_ros.clouds.pointcloud2 import pack

FRAMES, PERIOD_NS = 360, 100_000_000


class Run(NamedTuple):
    """What one audit took. `peak_mb` is that of its largest process."""

    wall_s: float
    cpu_s: float
    peak_mb: float
    summary: dict[str, Any]


def write_bag(path: Path) -> None:
    """Write the bag."""
    clouds = [load_cloud(file) for file in cloud_files(common.data("street-sequence"))]
    packed = [pack(cloud.points, {"intensity": cloud.field("intensity")}) for cloud in clouds]
    with BagWriter(path) as bag:
        for number, scan in zip(range(FRAMES), itertools.cycle(packed + packed[-2:0:-1])):
            bag.write(
                "/points", cloud_message(scan, number * PERIOD_NS, "lidar"), number * PERIOD_NS
            )


def audit(bag: Path, out: Path, *flags: str) -> Run:
    """Run the command."""
    command = [sys.executable, "-m", "lime3d_ros", "audit", bag, "--out", out, *flags]
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall_s = time.perf_counter() - started
    if status:
        sys.exit("The audit failed.")
    summary = json.loads((out / "summary.json").read_text())
    return Run(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, summary)


def main() -> None:
    """Print the table."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory() as name:
        folder, recorded_s = Path(name), FRAMES * PERIOD_NS / 1e9
        # Written in another process, as a child's peak memory starts at its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_bag, bag := folder / "bag").result()
        short = audit(bag, folder / "short", "--end-s", str(recorded_s / 10))
        two, one = audit(bag, folder / "two"), audit(bag, folder / "one", "--jobs", "1")
        report_mb = (folder / "two" / "report.html").stat().st_size / 2**20
    objects, verdicts = two.summary["objects"], two.summary["verdicts"]
    explained = sum(verdicts.get(name, 0) for name in ("reliable", "noisy", "no_signal"))
    rows = [
        ("frames, objects", f"{two.summary['frames']}, {objects}", ""),
        ("speed against the recording", f"{recorded_s / two.wall_s:.2f} x", ">= 1 x"),
        ("objects explained", f"{explained / objects:.1%}", "100%"),
        ("recognised ones reliable", f"{two.summary['shares']['reliable']:.1%}", ">= 95%"),
        ("--jobs 2 against --jobs 1", f"{one.wall_s / two.wall_s:.2f} x", ">= 1.7 x"),
        ("CPU per frame, --jobs 1", f"{one.cpu_s / FRAMES * 1000:.0f} ms", ""),
        ("CPU per frame, --jobs 2", f"{two.cpu_s / FRAMES * 1000:.0f} ms", ""),
        ("same summary from both", one.summary == two.summary, True),
        ("largest process, a tenth of the bag", f"{short.peak_mb:.0f} MB", ""),
        ("largest process, the whole bag", f"{two.peak_mb:.0f} MB", "flat; 3 of it < 1 GB"),
        ("report.html", f"{report_mb:.1f} MB", ""),
    ]
    common.print_table(("audit", "measured", "target"), rows)


if __name__ == "__main__":
    main()
