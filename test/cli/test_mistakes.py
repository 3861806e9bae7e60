"""What newcomers get wrong is named, and costs them no file."""

import numpy as np
import pytest
from method_cases import blob

from lime3d_ros.cli.main import main
from lime3d_ros.clouds.simulator.street import SimulatorSettings, Street


@pytest.mark.parametrize(
    "line",
    ["train objects", "import-model a.pth --classes b.txt --up y_up --normalize center --points 9"],
)
def test_a_model_is_not_replaced_unasked(tmp_path, capsys, line):
    pytest.importorskip("torch")
    (tmp_path / "my.npz").write_text("a week of training")
    assert main([*line.split(), "--out", str(tmp_path / "my.npz")]) == 2
    assert "--overwrite" in capsys.readouterr().err
    assert (tmp_path / "my.npz").read_text() == "a week of training"


@pytest.mark.parametrize("command", ["audit", "evaluate"])
def test_a_file_is_no_folder_for_results(tmp_path, capsys, command):
    np.save(tmp_path / "cloud.npy", blob())
    (tmp_path / "report.html").write_text("mine")
    assert main([command, str(tmp_path / "cloud.npy"), "--out", str(tmp_path / "report.html")]) == 2
    assert "is a file; name a folder" in capsys.readouterr().err


def test_evaluate_refuses_a_bag(tmp_path, capsys):
    main(["simulate", "--out", str(tmp_path / "bag"), "--frames", "1", "--beams", "8"])
    assert main(["evaluate", str(tmp_path / "bag")]) == 2
    assert "is a bag" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("points", "words"),
    [
        (blob() * 20, "--input object"),
        (blob() * 1000, "not in metres"),
        (Street(SimulatorSettings(beams=16)).scan(0).points * [1, -1, -1], "set up to z_down"),
    ],
)
def test_explain_notes_a_wrong_unit_or_axis(tmp_path, capsys, points, words):
    np.save(tmp_path / "cloud.npy", points)
    assert main(["explain", str(tmp_path / "cloud.npy")]) == 0
    assert words in capsys.readouterr().err
