import subprocess

import driver_layouts
import numpy as np
import pytest
import scenarios
from rclpy.qos import QoSProfile, ReliabilityPolicy
from scenarios import cloud, scan
from std_msgs.msg import String

from lime3d_ros.clouds.axes import from_z_up


def publish(rig, topic, *messages, best_effort=False):
    policy = ReliabilityPolicy.BEST_EFFORT if best_effort else ReliabilityPolicy.RELIABLE
    profile = QoSProfile(depth=5, reliability=policy)
    publisher = rig.node.create_publisher(type(messages[0]), topic, profile)
    turns = iter(messages * 2000)
    rig.node.create_timer(0.1, lambda: publisher.publish(next(turns)))


def doctor(rig, *arguments):
    with subprocess.Popen(
        ["lime3d", "doctor", *arguments], stdout=subprocess.PIPE, text=True
    ) as run:
        rig.wait(lambda: run.poll() is not None)
        return run.returncode, run.stdout.read()


def test_a_healthy_topic_has_no_problem_and_a_misspelt_one_points_to_it(rig):
    publish(rig, "lidar/points", cloud(scan()))
    status, text = doctor(rig, "/lidar/points", "--seconds", "2")
    assert (status, text.splitlines()[-1]) == (0, "No problem found.")
    status, text = doctor(rig, "--seconds", "1")
    assert status == 1
    assert "nothing publishes /points" in text
    assert "published on /lidar/points" in text


@pytest.mark.parametrize(
    ("node", "topic", "make", "words"),
    [
        ("segmenter", "points", lambda: String(), "std_msgs/msg/String"),
        ("segmenter", "points", lambda: cloud(scan() * 1000), "not in metres"),
        ("segmenter", "points", lambda: cloud(from_z_up(scan(), "y_down")), "set up to y_down"),
        ("classifier", "segments", lambda: cloud(scan()), "taken as one object"),
    ],
)
def test_the_doctor_and_the_node_name_the_same_fault(rig, node, topic, make, words):
    process = rig.start(node)
    publish(rig, topic, make())
    rig.wait(lambda: words in process.log, words)
    status, text = doctor(rig, topic, "--seconds", "2")
    assert status == 1
    assert words in text
    assert process.log.count(words) <= 3


def test_a_qos_mismatch_is_named(rig):
    node = rig.start("segmenter", reliability="reliable")
    publish(rig, "points", cloud(scan()[:500]), best_effort=True)
    rig.wait(lambda: "QoS mismatch" in node.log)
    assert "QoS mismatch" in doctor(rig, "--seconds", "2")[1]


def test_lost_best_effort_clouds_are_named(rig):
    wide = np.zeros(len(scan()))
    kept = [cloud(scan(), 100 * n, a=wide, b=wide) for n in range(200) if n % 5 < 2]
    publish(rig, "points", *kept, best_effort=True)
    assert "lost in transport" in doctor(rig)[1]


def test_unusable_clouds_are_named(rig):
    publish(rig, "points", driver_layouts.to_ros(driver_layouts.bad_messages(scan())["short"][0]))
    assert "unusable" in doctor(rig, "--seconds", "2")[1]


def test_a_recording_of_different_models_is_named(rig, pair, tmp_path):
    (tmp_path / "other.py").write_text(
        "from lime3d_ros import wrap_model\n"
        "def make(): return wrap_model(lambda clouds: clouds.max(axis=1), 'xyz')"
    )
    recorder = rig.start("recorder", directory=tmp_path / "bag", storage="sqlite3")
    rig.wait(lambda: rig.node.count_subscribers("markers"), "the recorder")
    nodes = pair(model=f"python:{tmp_path / 'other.py'}:make")
    nodes.answer(scenarios.segments())
    rig.node.create_timer(0.2, lambda: nodes.publisher.publish(scenarios.segments()))
    rig.spin(scenarios.DISCOVERY_S)
    recorder.stop()
    assert "the same model" in doctor(rig, tmp_path / "bag")[1]
