import pytest
import torch
from source_pointnets import Plain

from lime3d_ros import load_model
from lime3d_ros.cli.main import main
from lime3d_ros.model.preprocessing import Preprocessing

COMMAND = ["import-model", "net.pth", "--classes", "classes.txt", "--out", "model.npz"]
TRAINED = ["--up", "y_up", "--normalize", "unit_sphere", "--points", "512"]


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.save(Plain().state_dict(), "net.pth")
    (tmp_path / "classes.txt").write_text("e\nd\nc\nb\na\n")


def test_the_file_records_order_axis_and_normalisation(capsys):
    assert main([*COMMAND, *TRAINED]) == 0
    model = load_model("model.npz")
    assert model.class_names == tuple("edcba")
    assert model.preprocessing == Preprocessing("y_up", "unit_sphere", 512)
    assert f"{model.model_id[:12]}: e, d, c, b, a" in capsys.readouterr().out


def test_how_it_was_trained_has_no_default(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(COMMAND)
    assert "required: --up, --normalize, --points" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--out", "net.pth"], "would overwrite an input"),
        (["--classes", "absent.txt"], "absent.txt"),
        (["--fields", "intensity"], "takes 3 values per point"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(tmp_path, capsys, flags, cause):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main([*COMMAND, *TRAINED, *flags]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
