import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scenarios
from lime3d_ros.msg import Labels
from rosgraph_msgs.msg import Clock
from scenarios import AMPLE_MS, Outputs
from sensor_msgs.msg import PointCloud2

from lime3d_ros.clouds.pointcloud2 import stamp_ns_of

ROOT = Path(__file__).parents[2]


def start_all(rig, *ros_arguments, **explainer):
    for name in ("segmenter", "classifier"):
        rig.start(name, *ros_arguments)
    rig.start("explainer", *ros_arguments, **explainer)


def test_a_scan_is_labelled_and_explained_in_a_namespace(rig):
    start_all(rig, "-r", "__ns:=/robot", "-r", "points:=/lidar/raw", budget_ms=AMPLE_MS)
    scenarios.a_scan_is_labelled_and_explained(rig, "/lidar/raw", "/robot")


def test_segments_are_labelled_and_explained_with_the_shipped_parameters(rig):
    shipped = ("--params-file", str(ROOT / "config" / "params.yaml"))
    rig.start("classifier", *shipped)
    rig.start("explainer", *shipped, "-p", f"explainer:budget_ms:={int(AMPLE_MS)}")
    scenarios.segments_are_labelled_and_explained(rig)


def test_a_recording_of_the_simulator_verifies(rig, tmp_path):
    start_all(rig, budget_ms=200)
    recorder = rig.start("recorder", directory=tmp_path / "live")
    rig.wait(lambda: rig.node.count_subscribers("explanations"), "the recorder")
    rig.start("replay", beams=32, loop=True, rate_hz=3)
    scenarios.a_replay_runs_by_itself(rig)
    rig.spin(scenarios.DISCOVERY_S)
    assert recorder.stop() == 0
    done = subprocess.run(
        ["lime3d", "audit", tmp_path / "live", "--verify"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_recorder_that_cannot_write_says_so_and_is_not_taken_for_a_refusal(rig, pair, tmp_path):
    recorder = rig.start("recorder", directory=tmp_path / "full")
    resource.prlimit(recorder.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
    nodes = pair()
    rig.node.create_timer(0.1, lambda: nodes.publisher.publish(scenarios.segments()))
    rig.wait(lambda: recorder.poll() is not None)
    assert recorder.returncode == 1
    assert f"{tmp_path / 'full'} ends here" in recorder.log


@pytest.mark.parametrize(
    ("source", "frames"),
    [("street-sequence", 12), ("kitti/velodyne/000001.bin", 1), ("bags/one-segment-ros1.bag", 1)],
)
def test_every_real_frame_gets_labels_and_an_overlay(rig, data, source, frames):
    start_all(rig, budget_ms=200)
    outputs = Outputs(rig)
    outputs.answer(rig.publisher(PointCloud2, "points"), scenarios.cloud(scenarios.scan()))
    rig.spin(0.5)
    outputs.labels.clear()
    replay = rig.start("replay", bag=data / source, rate_hz=2, route=True)
    rig.wait(lambda: replay.poll() is not None and len(outputs.labels) >= frames)
    assert replay.returncode == 0
    assert len(outputs.labels) == frames
    scenarios.check_frame(*rig.wait(lambda: outputs.of(outputs.labels[-1].header)))


def test_a_looping_bag_keeps_its_stamps_and_drives_the_clock(rig, tmp_path):
    command = ["lime3d", "simulate", "--out", tmp_path / "bag", "--frames", "3", "--beams", "16"]
    subprocess.run(command, check=True)
    for name in ("segmenter", "classifier"):
        rig.start(name, use_sim_time=True)
    labels, clock = rig.listen(Labels, "labels"), rig.listen(Clock, "/clock")
    rig.start("replay", bag=tmp_path / "bag", loop=True, use_sim_time=True)
    rig.wait(lambda: len(labels) >= 10 and clock)
    stamps = [stamp_ns_of(message) for message in labels]
    assert len(set(stamps)) == 3
    assert np.diff(stamps).min() < 0
    assert clock[-1].clock in [message.header.stamp for message in labels]


def test_the_demo_prints_labels_and_leaves_a_picture(tmp_path):
    from PIL import Image

    command = [sys.executable, ROOT / "scripts" / "demo.py", "--out", tmp_path / "demo.png"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert " car" in done.stdout
    red, _, blue = np.array(Image.open(tmp_path / "demo.png").convert("RGB"), int).T
    assert (red > blue + 150).sum() > 500


def test_the_launch_file_passes_its_launch_tests():
    if not shutil.which("launch_test"):
        pytest.skip("launch_testing is not installed; it comes with ROS, not with the wheels")
    script = Path(__file__).with_name("explain_launch.py")
    done = subprocess.run(["launch_test", script], capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, (done.stdout + done.stderr)[-5000:]


def test_sensor_msgs_py_reads_every_published_cloud(rig):
    point_cloud2 = pytest.importorskip("sensor_msgs_py.point_cloud2")
    from lime3d_ros.msg import Classified

    from lime3d_ros.clouds.pointcloud2 import decode

    heard = [rig.listen(PointCloud2, name) for name in ("points", "segments", "explanation_cloud")]
    heard.append(rig.listen(Classified, "classified", lambda message: message.cloud))
    start_all(rig)
    rig.start("replay", beams=16, loop=True)
    rig.wait(lambda: all(heard))
    for message, *_ in heard:
        theirs, ours = point_cloud2.read_points(message), decode(message)
        for field in message.fields:
            np.testing.assert_array_equal(theirs[field.name], ours.field(field.name))


def test_detections_restate_the_labels(rig, pair):
    messages = pytest.importorskip("vision_msgs.msg")
    detections = rig.listen(messages.Detection3DArray, "detections")
    labels = pair({"detections": True}).answer(scenarios.segments())[0]
    found = rig.wait(lambda: detections)[-1]
    assert found.header == labels.header
    for detection, label in zip(found.detections, labels.labels, strict=True):
        assert detection.results[0].hypothesis.class_id == label.class_name
        assert (detection.bbox.center, detection.bbox.size) == (label.pose, label.size)


def test_the_viewer_becomes_rviz_in_the_frame_of_the_cloud(rig, pair, tmp_path, monkeypatch):
    """Checks the command that the viewer runs, with a program in rviz2's place that prints it."""
    index = tmp_path / "share/ament_index/resource_index/packages/rviz2"
    program = tmp_path / "lib/rviz2/rviz2"
    for path in (index, program):
        path.parent.mkdir(parents=True)
        path.write_text(f"#!{sys.executable}\nimport json, sys; print(json.dumps(sys.argv))")
    program.chmod(0o755)
    monkeypatch.setenv("AMENT_PREFIX_PATH", f"{tmp_path}:{os.environ['AMENT_PREFIX_PATH']}")
    viewer, nodes = rig.start("viewer"), pair()
    rig.wait(lambda: nodes.answer(scenarios.segments()) and viewer.poll() is not None)
    command = json.loads(viewer.log.splitlines()[-1])
    assert command[command.index("-f") + 1] == "velodyne"
    assert Path(command[command.index("-d") + 1]).is_file()
