"""All nodes over real DDS, replaying real street scans at 10 Hz with a budget of 50 ms."""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from common import data, print_table

# isort: split
import numpy as np
import psutil
from lime3d_ros.msg import Explanations, Labels
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import PointCloud2
from subjects import real_frames
from visualization_msgs.msg import MarkerArray

from lime3d_ros.clouds.pointcloud2 import stamp_ns_of
from lime3d_ros.methods.designs import block_size
from lime3d_ros.model.preprocessing import thin
from lime3d_ros.nodes.rig import Rig

BUDGET_MS, SETTLE_S = 50.0, 3.0
CROWDS = {"10x-small": 64, "10x-whole": 10**6}


def crowded_scans(folder: Path, most_points: int) -> Path:
    """Save each frame's segments with nine copies of at most this size beside them."""
    for number, frame in enumerate(real_frames()):
        objects = list(frame)
        copies = [points[thin(len(points), most_points)] for points in frame]
        objects += [p + np.array([0, 30 * n, 0]) for n in range(1, 10) for p in copies]
        ids = np.repeat(np.arange(len(objects), dtype="u4"), [len(points) for points in objects])
        columns = [*np.vstack(objects).astype("f4").T, ids]
        np.save(folder / f"{number}.npy", np.rec.fromarrays(columns, names="x,y,z,segment_id"))
    return folder


def record(bag: Path, seconds: float, busy: int, model: str) -> dict[str, Any]:
    """Run the nodes, with the overlay and markers subscribed as RViz would."""
    with Rig() as rig:
        heard = {
            name: rig.listen(kind, name, lambda raw: (time.time_ns(), raw), raw=True)
            for name, kind in (("labels", Labels), ("explanations", Explanations))
        }
        rig.listen(PointCloud2, "explanation_cloud", len, raw=True)
        rig.listen(MarkerArray, "markers", len, raw=True)
        nodes = {
            "explainer": rig.start("explainer", budget_ms=BUDGET_MS, model=model),
            "classifier": rig.start("classifier", model=model),
            "segmenter": rig.start("segmenter"),
            "replay": rig.start("replay", bag=bag, rate_hz=10, loop=True, route=True),
        }
        rig.wait(lambda: heard["explanations"])
        loops = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(busy)]
        try:
            rig.spin(SETTLE_S)
            since_ns = time.time_ns()
            rig.spin(seconds + 1)
        finally:
            for loop in loops:
                loop.kill()
        memory = {name: psutil.Process(node.pid).memory_info().rss for name, node in nodes.items()}
    result: dict[str, Any] = {"memory": memory}
    for name, kind in (("labels", Labels), ("explanations", Explanations)):
        timed = [(at, deserialize_message(raw, kind)) for at, raw in heard[name]]
        result[name] = [
            ((at - stamp_ns_of(message)) / 1e6, message)
            for at, message in timed
            if 0 <= stamp_ns_of(message) - since_ns < seconds * 1e9
        ]
    return result


def summarise(run: dict[str, Any], seconds: float) -> dict[str, str]:
    """Give the figures of one run."""
    latencies, frames = zip(*run["explanations"], strict=True)
    use = np.array([frame.elapsed_ms for frame in frames]) / BUDGET_MS
    everything = [e for frame in frames for e in frame.explanations]
    known = [e for e in everything if e.class_name != "unknown"]

    def share(objects: list[Any], test: Any) -> str:
        return f"{np.mean([bool(test(e)) for e in objects]):.1%}"

    def well_sampled(e: Any) -> bool:
        return e.clusters >= 8 and e.samples >= 2 * block_size(e.clusters)

    quarter = len(latencies) // 4
    early, late = np.median(latencies[:quarter]), np.median(latencies[-quarter:])
    return {
        "frames labelled": f"{len(run['labels'])} of {seconds * 10:.0f}",
        "frames explained": str(len(frames)),
        "segments a frame": f"{len(everything) / len(frames):.0f}",
        "recognised a frame": f"{len(known) / len(frames):.0f}",
        "budget used, median": f"{np.median(use):.2f}",
        "95th percentile": f"{np.percentile(use, 95):.2f}",
        "99th percentile": f"{np.percentile(use, 99):.2f}",
        "recognised: 8+ clusters, 2+ blocks": share(known, well_sampled),
        "recognised: reliable": share(known, lambda e: e.verdict == "reliable"),
        "all: 8+ clusters, 2+ blocks": share(everything, well_sampled),
        "all: reliable": share(everything, lambda e: e.verdict == "reliable"),
        "mean clusters": f"{np.mean([e.clusters for e in everything if e.samples] or [0]):.1f}",
        "ms to labels, median": f"{np.median([ms for ms, _ in run['labels']]):.0f}",
        "ms to explanations, early, late": f"{early:.0f}, {late:.0f}",
        "largest node, MB": f"{max(run['memory'].values()) / 1e6:.0f}",
    }


TARGETS = {
    "frames labelled": "quiet: all",
    "95th percentile": "loaded: <= 1.5",
    "99th percentile": "quiet: <= 1.1",
    "recognised: 8+ clusters, 2+ blocks": "quiet: >= 95%",
    "recognised: reliable": "quiet: >= 80%",
    "ms to explanations, early, late": "no growth",
    "largest node, MB": "< 200",
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["quiet", "busy", *CROWDS])
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--scans", type=Path, help="another scan, or a folder of them")
    parser.add_argument("--model", default="")
    arguments, columns = parser.parse_args(), {}
    for case in arguments.cases:
        with tempfile.TemporaryDirectory() as scratch:
            scans = arguments.scans or data("street-sequence")
            if case in CROWDS:
                scans = crowded_scans(Path(scratch), CROWDS[case])
            hogs = psutil.cpu_count() * (case == "busy")
            measured = record(scans, arguments.seconds, hogs, arguments.model)
        columns[case] = summarise(measured, arguments.seconds)
    rows = [
        [name, *(column[name] for column in columns.values()), TARGETS.get(name, "")]
        for name in columns[case]
    ]
    print_table(["", *columns, "target"], rows)
