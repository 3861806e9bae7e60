import json
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from lime3d_ros import explain, load_model, wrap_model
from lime3d_ros.cli.main import main
from lime3d_ros.errors import ModelError

POINTS = np.random.default_rng(0).normal(size=(60, 3)) * [0.2, 0.2, 1]
FACTORY = """
import pathlib, numpy, torch
from lime3d_ros import wrap_model

pathlib.Path(__file__).with_name("ran").touch()

def extents():
    return wrap_model(lambda clouds: numpy.ptp(clouds, axis=1), ["long", "wide", "tall"])

def module():
    layers = torch.nn.AdaptiveAvgPool2d((1, 2)), torch.nn.Flatten()
    return wrap_model(torch.nn.Sequential(*layers), "ab")

def bright():
    return wrap_model(lambda clouds: clouds.max(axis=1)[:, 2:], "ab", fields=["intensity"])

def nameless():
    return wrap_model(lambda clouds: clouds, [])

def bare():
    return torch.nn.Identity()
"""


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.linear = nn.Linear(3, 2)

    def forward(self, points):
        return self.linear(points).amax(dim=1)


@pytest.fixture
def factory(tmp_path):
    (tmp_path / "my_models.py").write_text(FACTORY)
    return tmp_path / "my_models.py"


def export(path, batch, dynamic):
    shapes = ({axis: torch.export.Dim(f"axis{axis}") for axis in dynamic},)
    program = torch.export.export(Network(), (torch.ones(batch, 64, 3),), dynamic_shapes=shapes)
    torch.export.save(program, path)
    path.with_suffix(".json").write_text(json.dumps({"class_names": ["a", "b"]}))
    return f"exported:{path}"


def test_a_factory_in_a_file_or_a_module(factory, monkeypatch):
    monkeypatch.syspath_prepend(factory.parent)
    for source in (factory, "my_models"):
        assert load_model(f"python:{source}:extents").classify(POINTS).class_name == "tall"


def test_only_a_prefix_in_a_string_runs_code(factory):
    for name in (factory, str(factory), f"{factory}:extents", Path(f"python:{factory}:extents")):
        with pytest.raises(ModelError):
            load_model(name)
    assert not factory.with_name("ran").exists()
    with pytest.raises(ModelError, match=r"name it exported:net\.pt2"):
        load_model("net.pt2")


@pytest.mark.parametrize(
    ("function", "cause"),
    [("absent", "failed: .*absent"), ("bare", "returned a Identity"), ("nameless", "class names")],
)
def test_a_wrong_factory_is_named(factory, function, cause):
    with pytest.raises(ModelError, match=cause):
        load_model(f"python:{factory}:{function}")


@pytest.mark.parametrize(("batch", "dynamic"), [(2, (0, 1)), (1, ())])
def test_an_exported_program_explains_as_its_module_does(tmp_path, batch, dynamic):
    models = load_model(export(tmp_path / "net.pt2", batch, dynamic)), wrap_model(Network(), "ab")
    exported, module = (explain(model, POINTS, clusters=8, samples=32) for model in models)
    assert np.abs(module.weights).max() > 0.01
    np.testing.assert_allclose(exported.weights, module.weights, atol=1e-5)


def test_a_wrong_exported_program_is_named(tmp_path):
    name = export(tmp_path / "net.pt2", 8, ())
    with pytest.raises(ModelError, match="batch size is fixed at 8"):
        load_model(name)
    with pytest.raises(ModelError, match="'cuda:99' is not available"):
        load_model(name, "cuda:99")
    (tmp_path / "net.pt2").write_bytes(b"PK")
    with pytest.raises(ModelError, match=r"exported:.*net\.pt2"):
        load_model(name)
    (tmp_path / "net.json").unlink()
    with pytest.raises(ModelError, match=r"net\.json must hold"):
        load_model(name)


def test_device_moves_torch_modules_only(factory):
    assert load_model(f"python:{factory}:module", "meta").to_torch().device.type == "meta"
    for name in (None, f"python:{factory}:extents"):
        with pytest.raises(ModelError, match="torch modules and exported programs only"):
            load_model(name, "cuda")


def test_own_models_on_the_command_line(factory, tmp_path, capsys):
    np.save(tmp_path / "object.npy", POINTS)
    command = ["explain", str(tmp_path / "object.npy"), "--model"]
    assert main([*command, f"python:{factory}:extents"]) == 0
    assert "tall" in capsys.readouterr().out
    assert main([*command, export(tmp_path / "net.pt2", 1, ())]) == 0
    assert main([*command, f"python:{factory}:bright"]) == 2
    assert "no field 'intensity'" in capsys.readouterr().err
