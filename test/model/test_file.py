import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from lime3d_ros import load_model, wrap_model
from lime3d_ros.errors import ModelError
from lime3d_ros.model import file
from lime3d_ros.model.file import pointnet_model, save_model
from lime3d_ros.model.pointnet import Layer, Weights
from lime3d_ros.model.preprocessing import Preprocessing

POINTS = np.random.default_rng(0).normal(size=(40, 3))


def weights(*widths, **tnets):
    rng = np.random.default_rng(widths)
    layers = [
        Layer(rng.normal(size=sides).astype("f4"), rng.normal(size=sides[1]).astype("f4"))
        for sides in pairwise(widths)
    ]
    return Weights(layers[:-1], layers[-1:], False, **tnets)


@pytest.fixture
def saved(tmp_path):
    tnets = {"input_tnet": weights(3, 5, 9), "feature_tnet": weights(4, 5, 16)}
    preprocessing = Preprocessing("y_up", "unit_sphere", 32)
    model = pointnet_model(weights(3, 4, 6, 2, **tnets), ["vélo", "<b>"], preprocessing, 0.25)
    save_model(model, tmp_path / "model.npz")
    return model, tmp_path / "model.npz"


def rewrite(path, description=None, arrays=None):
    content = dict(np.load(path))
    text = json.dumps(json.loads(content["description"].tobytes()) | (description or {}))
    np.savez(path, **content | (arrays or {}) | {"description": np.frombuffer(text.encode(), "u1")})


def test_round_trip(saved):
    model, path = saved
    again = load_model(path)
    for name in ("model_id", "class_names", "preprocessing", "min_probability"):
        assert getattr(again, name) == getattr(model, name)
    assert (again.classify(POINTS).probabilities == model.classify(POINTS).probabilities).all()


def test_the_id_covers_weights_names_and_preprocessing():
    parts = [weights(3, 4, 2), ["a", "b"], Preprocessing(), 0.0]
    others = [weights(3, 5, 2), ["b", "a"], Preprocessing(up="y_up"), 0.5]
    models = [pointnet_model(*parts[:i], *others[i : i + 1], *parts[i + 1 :]) for i in range(5)]
    assert len({model.model_id for model in models}) == 5


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"description": {"version": 2}}, "version 2; this release reads"),
        ({"description": {"class_names": ["a", "b"]}}, "does not match its hash"),
        ({"description": {"preprocessing": {"colour": 1}}}, "no setting 'colour'"),
        ({"arrays": {"head.0.bias": np.zeros(2, "f4")}}, "does not match its hash"),
        ({"arrays": {"head.0.weight": np.zeros((5, 2), "f4")}}, "is given 6 channels"),
        ({"arrays": {"head.0.bias": np.array([{}, {}])}}, "pickle"),
        ({"arrays": {"head.0.bias": np.zeros(2, "c8")}}, "not float32"),
    ],
)
def test_an_altered_file_is_refused(saved, change, cause):
    rewrite(saved[1], **change)
    with pytest.raises(ModelError, match=cause):
        load_model(saved[1])


def test_other_files_are_named(tmp_path):
    np.savez(tmp_path / "arrays.npz", weight=np.ones(3))
    (tmp_path / "net.pth").write_bytes(b"\x80\x02}q")
    causes = {"arrays.npz": "import-model", "net.pth": "import-model", "none": "No such file"}
    for name, cause in causes.items():
        with pytest.raises(ModelError, match=f"{name}: .*{cause}"):
            load_model(tmp_path / name)


def test_the_limit_is_on_the_unpacked_size(saved, monkeypatch):
    monkeypatch.setattr(file, "MAX_BYTES", 2**20)
    np.savez_compressed(saved[1], description=np.zeros(2**21, "u1"))
    with pytest.raises(ModelError, match="limit of 1 MiB"):
        load_model(saved[1])


def test_damage_never_changes_the_answers(saved):
    model, path = saved
    whole, rng, refused = np.fromfile(path, np.uint8), np.random.default_rng(0), 0
    for trial in range(200):
        damaged = whole[: rng.integers(1, len(whole))] if trial % 4 == 0 else whole.copy()
        damaged[rng.integers(len(damaged))] = rng.integers(256)
        damaged.tofile(path)
        try:
            answer = load_model(path).classify(POINTS)
        except ModelError:
            refused += 1
        else:
            assert (answer.probabilities == model.classify(POINTS).probabilities).all()
    assert refused > 100


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        (weights(3, 4, 2, input_tnet=weights(3, 4, 8)), "3 x 3 matrix"),
        (replace(weights(3, 2, 2), head=[]), "before and after its maximum"),
    ],
)
def test_parts_that_do_not_fit_are_refused(network, cause):
    with pytest.raises(ModelError, match=cause):
        pointnet_model(network, ["a", "b"], Preprocessing())


def test_a_wrapped_model_has_no_file(tmp_path):
    with pytest.raises(ModelError, match="only a PointNet"):
        save_model(wrap_model(lambda clouds: clouds.max(axis=1), "xyz"), tmp_path / "model.npz")
