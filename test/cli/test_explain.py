import json

import numpy as np
import pytest
from audit_inputs import column, eventful, lime3d, ruler_file, with_antenna
from PIL import Image

from lime3d_ros.clouds.simulator.street import SimulatorSettings, Street


@pytest.fixture
def explain(tmp_path, capsys):
    def run(points, *flags, status=0):
        np.save(tmp_path / "cloud.npy", points)
        model = ruler_file(tmp_path / "m.npz")
        assert lime3d("explain", tmp_path / "cloud.npy", "--model", model, *flags) == status
        return capsys.readouterr()

    return run


def segments():
    objects = [*eventful(1)[0], column(1, (9, 0), 1)]
    ids = np.repeat([4, 5, 6, 7], [len(points) for points in objects])
    return np.rec.fromarrays([*np.vstack(objects).T, ids], names="x,y,z,segment_id")


def test_one_object_as_a_table(explain):
    printed = explain(np.vstack([with_antenna(), [np.nan] * 3]))
    assert printed.err == "Read as one object: 204 points, 1 invalid ones dropped.\n"
    assert printed.out.splitlines()[1].split()[:5] == ["0", "tall", "0.99", "204", "tall"]


@pytest.mark.parametrize("flags", [[], ["--budget-ms", 60_000]])
def test_segments_as_json(explain, flags):
    result = json.loads(explain(segments(), "--json", "--target", "tall", *flags).out)
    assert (result["version"], result["input"]) == (1, "segments")
    assert [each["segment_id"] for each in result["objects"]] == [4, 5, 6, 7]
    assert [each.get("target") for each in result["objects"]] == ["tall"] * 3 + [None]


def test_a_scan_is_segmented_unless_told_otherwise(explain, tmp_path):
    scan = Street(SimulatorSettings(beams=16)).scan(0).points
    assert len(explain(scan, "--out", tmp_path / "scan.html").out.splitlines()) > 10
    assert '"backdrop":' in (tmp_path / "scan.html").read_text()
    assert len(explain(scan, "--input", "object").out.splitlines()) == 2


def test_open3d_reads_the_ply_file(explain, tmp_path):
    open3d = pytest.importorskip("open3d")
    assert "too_few_points" in explain(segments(), "--out", tmp_path / "out.ply").out
    cloud = open3d.t.io.read_point_cloud(str(tmp_path / "out.ply")).point
    np.testing.assert_array_equal(cloud.positions.numpy()[:, 2], segments().z)
    strongest = cloud.attribution.numpy().argmax()
    assert cloud.colors.numpy()[strongest].tolist() == [0xFF, 0x28, 0x19]
    assert cloud.positions.numpy()[strongest, 2] > 1.4


@pytest.mark.parametrize("points", [with_antenna(), segments()], ids=["object", "segments"])
def test_the_picture_shows_the_evidence_in_red(explain, tmp_path, points):
    explain(points, "--out", tmp_path / "new/out.PNG")
    above_the_key = np.array(Image.open(tmp_path / "new/out.PNG"))[:750]
    assert (above_the_key == [0xFF, 0x28, 0x19]).all(axis=2).any()


def test_refusals(explain, tmp_path):
    assert ".ply, .png, .html" in explain(column(1), "--out", "a.jpg", status=2).err
    assert "no class 'cat'" in explain(column(1), "--target", "cat", status=2).err
    assert "cloud.npy: an object needs 2" in explain(column(1, count=1), status=2).err
    (tmp_path / "in.ply").write_text("mine")
    assert lime3d("explain", tmp_path / "in.ply", "--out", tmp_path / "in.ply") == 2
    assert (tmp_path / "in.ply").read_text() == "mine"


def test_the_table_has_the_columns_that_the_method_fills(explain):
    printed = explain(with_antenna(), "--method", "anchors").out
    assert "precision" in printed
    assert "R2" not in printed


def test_a_scan_without_objects(explain):
    assert explain(column(0.01), "--input", "scan").out == "No object was found.\n"
