"""Seconds from each node's start to its first output, DDS discovery included."""

from __future__ import annotations

import time

from common import data, print_table

# isort: split
import numpy as np
from lime3d_ros.msg import Explanations, Labels
from sensor_msgs.msg import PointCloud2

from lime3d_ros.nodes.rig import Rig

OUTPUTS = {
    "replay": (PointCloud2, "points"),
    "segmenter": (PointCloud2, "segments"),
    "classifier": (Labels, "labels"),
    "explainer": (Explanations, "explanations"),
}


def first_outputs(together: bool) -> list[float]:
    """Time each node from its start to its first output: all started at once, or one by one."""
    with Rig() as rig:
        heard, started = {}, {}
        for name, (kind, topic) in OUTPUTS.items():
            heard[name] = rig.listen(kind, topic, lambda _: time.monotonic(), raw=True)
            source = {"bag": data("street-sequence"), "loop": True} if name == "replay" else {}
            started[name] = time.monotonic()
            rig.start(name, **source)
            rig.wait(lambda name=name: together or heard[name])
        rig.wait(lambda: all(heard.values()))
    return [heard[name][0] - started[name] for name in OUTPUTS]


if __name__ == "__main__":
    rows = []
    for title, at_once in (("all at once", True), ("one by one", False)):
        times = np.array([first_outputs(at_once) for _ in range(5)])
        rows.append([title, *(f"{np.median(t):.1f}, {t.max():.1f}" for t in times.T)])
    print_table(["median, worst of 5 (target 2)", *OUTPUTS], rows)
