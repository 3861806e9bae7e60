"""The launch file under launch_testing: `launch_test test/system/explain_launch.py`."""

import sys
import tempfile
import unittest
from functools import partial
from pathlib import Path

import launch_testing
import launch_testing.actions
import numpy as np
from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription

sys.path.insert(0, str(Path(__file__).parents[1]))
import scenarios

from lime3d_ros.nodes.rig import Rig, private_domain

AMPLE = str(scenarios.AMPLE_MS)
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name, "yes: 1")  # a name that YAML would misread
FOLDER.mkdir()
np.save(FOLDER / "scan.npy", scenarios.scan())
PARAMS = Path(SCRATCH.name, "params.yaml")
PARAMS.write_text(f"explainer:\n  ros__parameters:\n    budget_ms: {int(scenarios.AMPLE_MS)}\n")

CASES = [
    ({"budget_ms": AMPLE}, scenarios.segments_are_labelled_and_explained),
    (
        {"params_file": str(PARAMS), "segments_topic": "/clusters", "log_level": "warn"},
        partial(scenarios.segments_are_labelled_and_explained, topic="/clusters"),
    ),
    (
        {"budget_ms": AMPLE, "points_topic": "/lidar/raw", "namespace": "robot"},
        partial(scenarios.a_scan_is_labelled_and_explained, topic="/lidar/raw", namespace="/robot"),
    ),
    ({"demo": "true", "record": f"{SCRATCH.name}/record"}, scenarios.a_replay_runs_by_itself),
    ({"bag": str(FOLDER), "use_sim_time": "true"}, scenarios.a_replay_runs_by_itself),
]


@launch_testing.parametrize("arguments, scenario", CASES)
def generate_test_description(arguments, scenario):
    private_domain()
    file = Path(get_package_share_directory("lime3d_ros"), "launch", "explain.launch.py")
    include = IncludeLaunchDescription(str(file), launch_arguments=arguments.items())
    return LaunchDescription([include, launch_testing.actions.ReadyToTest()])


class TestRunning(unittest.TestCase):
    def test_scenario(self, scenario):
        with Rig() as rig:
            scenario(rig)


@launch_testing.post_shutdown_test()
class TestStopped(unittest.TestCase):
    def test_every_node_exits_with_zero(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
