import numpy as np
import pytest
from method_cases import blob

from lime3d_ros import read_cloud
from lime3d_ros.cli.main import main
from lime3d_ros.clouds.axes import TO_Z_UP, from_z_up
from lime3d_ros.clouds.simulator.street import SimulatorSettings, Street
from lime3d_ros.pipeline.findings import cloud_findings, loss_findings

SCAN = Street(SimulatorSettings(beams=32)).scan(0).points


@pytest.mark.parametrize("up", TO_Z_UP)
def test_the_true_up_axis_is_named_and_raises_no_alarm(up):
    turned = from_z_up(SCAN, up)
    assert cloud_findings(turned, "scan", up) == {}
    if up != "z_up":
        assert f"set up to {up}" in cloud_findings(turned, "scan", "z_up")["up_axis"]


def test_units_and_whole_scans_are_named_and_objects_pass():
    assert set(cloud_findings(SCAN * 100, "scan", "z_up")) == {"unit"}
    assert set(cloud_findings(blob() * 1000, "object", "z_up")) == {"unit"}
    assert set(cloud_findings(SCAN, "object", "z_up")) == {"scan_as_object"}
    assert cloud_findings(blob(), "object", "z_up") == {}


def test_real_scans_raise_no_alarm_unless_taken_as_objects(data):
    for path in [*data.glob("sensors/*.pcd"), *data.glob("kitti/velodyne/*.bin")]:
        assert cloud_findings(read_cloud(path), "scan", "z_up") == {}, path
        assert "scan_as_object" in cloud_findings(read_cloud(path), "object", "z_up"), path


def test_gaps_between_large_clouds_are_losses():
    steady = [n * 100_000_000 + n % 3 * 10**6 for n in range(20)]
    assert loss_findings(steady, 10**6) == {}
    assert loss_findings([*steady, *steady], 10**6) == {}
    gappy = [stamp for n, stamp in enumerate(steady) if n % 5 < 2]
    assert "lost" in loss_findings(gappy, 10**6)
    assert loss_findings(gappy, 1000) == {}


def test_the_doctor_checks_files_and_bags_without_ros(tmp_path, capsys):
    assert main(["simulate", "--out", str(tmp_path / "bag"), "--frames", "2", "--beams", "16"]) == 0
    assert main(["doctor", str(tmp_path / "bag")]) == 0
    assert "points_topic" in capsys.readouterr().out
    assert main(["doctor", str(tmp_path / "bag"), "--topic", "/other"]) == 1
    assert "no topic /other" in capsys.readouterr().out
    np.save(tmp_path / "camera.npy", from_z_up(SCAN, "y_down"))
    assert main(["doctor", str(tmp_path / "camera.npy")]) == 1
    assert main(["doctor", str(tmp_path / "camera.npy"), "--up", "y_down"]) == 0
