"""Objects, bags and a model whose answers are known, and `lime3d audit` to run on them."""

import json
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import lime3d_ros
from lime3d_ros.cli.main import main
from lime3d_ros.clouds.bags import BagWriter
from lime3d_ros.clouds.bags.messages import cloud_message
from lime3d_ros.clouds.pointcloud2 import pack
from lime3d_ros.model.file import pointnet_model, save_model
from lime3d_ros.model.pointnet import Layer, Weights
from lime3d_ros.model.preprocessing import Preprocessing

START_NS, PERIOD_NS = 1_700_000_000_123_456_789, 100_000_000
ROOT = Path(lime3d_ros.__file__).parents[1]


def ruler(limit_m=2.0, names=("short", "tall"), axis=2):
    """A PointNet that gives the second class to what reaches past `limit_m` along an axis."""
    reach = Layer(np.eye(3, dtype="f4")[:, [axis]], np.zeros(1, "f4"))
    head = Layer(np.array([[0, 4]], "f4"), np.array([0, -4 * limit_m], "f4"))
    return pointnet_model(Weights([reach], [head]), names, Preprocessing(normalize="upright"))


def ruler_file(path, *arguments, **options):
    save_model(ruler(*arguments, **options), path)
    return path


def column(height_m, at=(5, 0), count=200):
    """A post of exactly this height."""
    points = np.random.default_rng(0).uniform(-0.5, 0.5, (count, 3)) * [0.5, 0.3, 0]
    points[:, 2] = np.linspace(0, height_m, count)
    return (points + np.array([*at, -1.5])).astype("f4")


def with_antenna(at=(5, 0)):
    """A short post that is tall by 4 of its 204 points."""
    return np.vstack([column(1, at), column(0.1, at, 4) + np.float32([0, 0, 3])])


def segments_message(objects, stamp_ns, frame_id="lidar"):
    ids = np.repeat(np.arange(len(objects), dtype="u4"), [len(each) for each in objects])
    points = np.vstack([np.empty((0, 3), "f4"), *objects])
    return cloud_message(pack(points, {"segment_id": ids}), stamp_ns, frame_id)


def write_bag(path, frames, topic="/segments", frame_id="lidar", storage="mcap"):
    """Write a cloud of segments for each list of objects, at 10 Hz."""
    with BagWriter(path, storage) as bag:
        for number, objects in enumerate(frames):
            stamp_ns = START_NS + number * PERIOD_NS
            bag.write(topic, segments_message(objects, stamp_ns, frame_id), stamp_ns)
    return path


def eventful(count=4):
    """Frames of a sound object, a fragile one, and one that is barely short or tall by turns."""
    return [
        [column(1, (5, 0)), with_antenna((5, 5)), column(1.95 + n % 2 / 10, (5, -5))]
        for n in range(count)
    ]


def lime3d(*arguments):
    return main([str(argument) for argument in arguments])


def start(*arguments, prelude="", **options):
    """Start `lime3d` as a process, after some Python statements."""
    code = f"{prelude}\nimport sys\nfrom lime3d_ros.cli.main import main\nsys.exit(main())"
    command = [sys.executable, "-c", code, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=ROOT, text=True, **pipes, **options)


def wait_until(condition, timeout_s=120):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def audit(out, *arguments, status=0):
    """Run an audit, in this process unless the arguments say otherwise, and read its results."""
    assert lime3d("audit", "--jobs", 1, *arguments, "--out", out) == status
    return results(out) if status != 2 else None


def results(out):
    lines = (out / "objects.jsonl").read_text().splitlines()
    summary = json.loads((out / "summary.json").read_text())
    return SimpleNamespace(out=out, summary=summary, records=[json.loads(line) for line in lines])


def contents(folder):
    """Give every file's bytes, by its name within the folder."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}
