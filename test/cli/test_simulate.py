import numpy as np
import pytest
from audit_inputs import audit, lime3d

from lime3d_ros.clouds.bags import open_recording
from lime3d_ros.clouds.simulator.street import SimulatorSettings, Street


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_the_bag_holds_the_simulators_scans(tmp_path, storage):
    flags = ["--out", tmp_path, "--frames", 2, "--beams", 8, "--seed", 4, "--storage", storage]
    assert lime3d("simulate", *flags) == 0
    first, second = open_recording(tmp_path)
    assert second.stamp_ns - first.stamp_ns == 10**8
    wanted = Street(SimulatorSettings(beams=8, seed=4)).scan(0.1).points
    np.testing.assert_array_equal(second.cloud().points, wanted)
    assert lime3d("simulate", *flags) == 2


def test_the_audit_takes_its_ground_truth(tmp_path):
    bag = tmp_path / "bag"
    assert lime3d("simulate", "--out", bag, "--frames", 2) == 0
    summary = audit(tmp_path / "out", bag, "--truth", bag / "truth.csv").summary
    assert summary["recordings"][0].items() >= {"input": "scan", "frames_with_truth": 2}.items()
    assert summary["with_truth"] > 0.9 * summary["objects"]
    assert summary["followed"] > 5
    assert {"car", "pedestrian", "pole"} <= set(summary["confusion"])
