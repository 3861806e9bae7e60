import re

import numpy as np
import pytest

from lime3d_ros import explain, load_model
from lime3d_ros.cli.main import main

SIZES = {"flat": (1, 1, 0.1), "tall": (0.1, 0.1, 1)}
QUICK = ["--point-widths", "8,32,32", "--head-widths", "8", "--batch-size", "8", "--points", "64"]


def cloud(size, brightness, rng):
    return np.c_[rng.normal(size=(40, 3)) * size, rng.normal(brightness, 5, 40)]


def write_classes(root, classes):
    rng = np.random.default_rng(0)
    for name, looks in classes.items():
        (root / name).mkdir(parents=True)
        for index in range(10):
            np.save(root / name / str(index), cloud(*looks, rng))
    return root


@pytest.fixture
def folder(tmp_path):
    return write_classes(tmp_path / "data", {name: (size, 0) for name, size in SIZES.items()})


@pytest.fixture
def train(tmp_path):
    def run(root, *flags):
        out = tmp_path / "model.npz"
        status = main(
            ["train", str(root), "--overwrite", "--out", str(out), *QUICK, "--epochs", "30", *flags]
        )
        return load_model(out) if status == 0 else status

    return run


@pytest.mark.parametrize("flags", [[], ["--tnets"], ["--normalize", "unit_sphere", "--up", "y_up"]])
def test_a_folder_per_class_gives_a_model_that_explains(train, folder, capsys, flags):
    model = train(folder, *flags)
    printed = " ".join(capsys.readouterr().out.split())
    assert "16 objects; 4 are held out. 0 1 0 flat 2 . 1 tall . 2 Accuracy 1.000" in printed
    weights = model.network.weights
    assert [len(layer.bias) for layer in (*weights.point, *weights.head)] == [8, 32, 32, 8, 2]
    assert (weights.feature_tnet is not None) == ("--tnets" in flags)
    points = cloud(SIZES["tall"], 0, np.random.default_rng(1))[:, :3]
    assert explain(model, points).class_name == "tall"


def test_the_seed_decides_the_model(train, folder):
    ids = [train(folder, "--epochs", "1", "--seed", seed).model_id for seed in "001"]
    assert ids[0] == ids[1] != ids[2]


@pytest.mark.parametrize("flags", [[], ["--tnets"]])
def test_a_field_is_learnt_in_its_own_unit(train, tmp_path, flags):
    root = write_classes(tmp_path / "data", {"dark": (1, 1000), "bright": (1, 1100)})
    model, rng = train(root, "--fields", "intensity", *flags), np.random.default_rng(1)
    labels = [model.classify(cloud(1, level, rng)).class_name for level in (1000, 1100) * 3]
    assert labels == ["dark", "bright"] * 3


def test_the_narrowest_network_trains(train, folder):
    assert len(train(folder, "--point-widths", "4").network.weights.point) == 1


def test_an_official_fold_of_sydney(train, data, capsys):
    model = train(data / "sydney", "--test-fold", "0", "--epochs", "5")
    printed = capsys.readouterr().out
    assert "442 objects; 146 are held out" in printed
    assert len(model.class_names) == 14
    assert float(re.search(r"weighted F1 (\S+)", printed)[1]) > 0.35


def test_the_shipped_model_s_recipe(train, data, model, capsys):
    trained = train(data / "sydney", "--street", "40", "--epochs", "1", "--test-share", "0.05")
    assert trained.class_names == model.class_names
    assert trained.min_probability == model.min_probability
    assert float(re.search(r"Accuracy (\S+),", capsys.readouterr().out)[1]) > 0.4


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--street", "10"], "need the Sydney layout"),
        (["--point-widths", "64x128"], "between commas"),
        (["--head-widths", ""], "each need a width"),
        (["--point-widths", "8,8", "--tnets"], "three or more"),
        (["--fields", "ring"], r"flat/0\.npy.*no field 'ring'"),
        (["--device", "cuda:99"], "not available"),
        (["--out", "."], "is a folder"),
    ],
)
def test_wrong_flags_are_named(train, folder, capsys, flags, cause):
    assert train(folder, *flags) == 2
    assert re.search(cause, capsys.readouterr().err)


def test_wrong_data_is_named(train, folder, tmp_path, capsys):
    np.save(folder / "tall" / "dot", np.ones((5, 3)))
    causes = {
        folder: "tall/dot.npy: all 5 points",
        folder / "flat": "in subfolders",
        write_classes(tmp_path / "one", {"only": (1, 0)}): "two or more classes",
    }
    for root, cause in causes.items():
        assert train(root) == 2
        assert cause in capsys.readouterr().err


def test_an_unwritable_model_file_is_refused_before_training(train, folder, capsys):
    assert train(folder, "--out", str(folder / "flat" / "0.npy" / "model.npz")) == 2
    assert "Training on" not in capsys.readouterr().out
