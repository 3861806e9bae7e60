"""Run the real nodes over DDS on the simulated street, and draw the last frame's overlay."""

import argparse
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from lime3d_ros.msg import Classified, Explanations
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import PointCloud2

from lime3d_ros import explain, load_model
from lime3d_ros.audit.display.picture import save_picture
from lime3d_ros.clouds.pointcloud2 import decode
from lime3d_ros.model.model import UNKNOWN
from lime3d_ros.nodes.rig import Rig
from lime3d_ros.pipeline.labelling import frame_of
from lime3d_ros.pipeline.outcome import Outcome
from lime3d_ros.pipeline.records import recorded_settings

FRAMES = 50


def describe(number: int, frame: Any) -> str:
    """Sum up one Explanations message."""
    verdicts = Counter(e.verdict for e in frame.explanations)
    classes = Counter(e.class_name for e in frame.explanations)
    return (
        f"frame {number:2}: {frame.elapsed_ms:4.1f} of {frame.budget_ms:.0f} ms, "
        f"{verdicts['reliable']} of {len(frame.explanations)} reliable; "
        + ", ".join(f"{count} {name}" for name, count in classes.most_common())
    )


def print_objects(frame: Any) -> None:
    """List the most finely explained object of each class."""
    finest = {e.class_name: e for e in sorted(frame.explanations, key=lambda e: e.clusters)}
    print(f"\n{'class':14} {'prob.':>5} {'clusters':>9} {'samples':>8} {'R2':>5}  verdict")
    for name, e in sorted(finest.items()):
        if name != UNKNOWN:
            counts = f"{e.clusters:9} {e.samples:8} {e.r2:5.2f}"
            print(f"{name:14} {e.probability:5.2f} {counts}  {e.verdict}")


def run(picture: Path) -> None:
    """Print each tenth frame as it comes, then the last one in full."""
    with Rig() as rig:
        frames = rig.listen(Explanations, "explanations")
        labelled = rig.listen(Classified, "classified")
        scans = rig.listen(PointCloud2, "points", raw=True)
        print("Starting replay, segmenter, classifier and explainer, on loopback.\n", flush=True)
        for name in ("explainer", "classifier", "segmenter"):
            rig.start(name)
        rig.start("replay", loop=True)
        for number in range(10, FRAMES + 1, 10):
            rig.wait(lambda n=number: len(frames) >= n, "explanations")
            print(describe(number, frames[number - 1]), flush=True)
        last = frames[FRAMES - 1]
        rig.spin(0.3)
    print_objects(last)

    frame = frame_of(next(m for m in labelled if m.frame_number == last.frame_number))
    clouds = (deserialize_message(data, PointCloud2) for data in reversed(scans))
    scan = next((decode(m).points for m in clouds if m.header == last.header), None)
    model = load_model()
    outcomes = [
        Outcome.of(explain(model, points, up=frame.up, **vars(recorded_settings(recorded))))
        if recorded.samples
        else Outcome(recorded.verdict)
        for points, recorded in zip(frame.segments, last.explanations, strict=True)
    ]
    save_picture(picture, frame, outcomes, scan, title="A simulated street, explained live")
    print(f"\nThe overlay is in {picture}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("out/demo.png"), help="the picture")
    try:
        run(parser.parse_args().out)
    except TimeoutError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
