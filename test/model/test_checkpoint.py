import os

import numpy as np
import pytest
import torch
from source_pointnets import Plain, WithTransforms, as_if_trained

from lime3d_ros.errors import ModelError
from lime3d_ros.model.checkpoint import import_checkpoint
from lime3d_ros.model.class_list import read_class_names
from lime3d_ros.model.preprocessing import NORMALS, Preprocessing

NAMES = list("abcde")


@pytest.fixture
def path(tmp_path):
    torch.manual_seed(0)
    return tmp_path / "net.pth"


def assert_same_scores(model, source, clouds):
    with torch.no_grad():
        expected = source(torch.from_numpy(clouds).mT)
    logits = torch.tensor(np.array([model.network.encode(cloud).logits for cloud in clouds]))
    if isinstance(expected, tuple):
        expected, logits = expected[0], logits.log_softmax(1)
    assert expected.std(dim=0).max() > 0.01
    np.testing.assert_allclose(logits, expected, rtol=1e-3, atol=1e-3)


def as_yanx27(state):
    return {"epoch": 3, "instance_acc": np.float64(0.9), "model_state_dict": state}


def as_parallel(state):
    return {f"module.{key}": value for key, value in state.items()}


@pytest.mark.parametrize(
    ("build", "wrap", "fields"),
    [
        (WithTransforms, as_yanx27, ""),
        (lambda: WithTransforms(channels=6), as_yanx27, ",".join(NORMALS)),
        (WithTransforms, as_parallel, ""),
        (lambda: WithTransforms(feature_transform=False), dict, ""),
        (Plain, dict, ""),
        (Plain, lambda state: {"state_dict": as_parallel(state)}, ""),
    ],
)
def test_scores_match_the_source_network(path, build, wrap, fields):
    source, preprocessing = as_if_trained(build()), Preprocessing(fields=fields)
    torch.save(wrap(source.state_dict()), path)
    clouds = np.random.default_rng(0).normal(size=(4, 50, 3 + len(preprocessing.field_names)))
    assert_same_scores(import_checkpoint(path, NAMES, preprocessing), source, clouds.astype("f4"))


def test_the_real_checkpoint_matches_its_source_and_needs_y_up(data):
    folder = data / "modelnet40-pointnet"
    names = read_class_names(folder / "shape_names.txt")
    source = Plain((64, 64, 64, 128, 1024), (512, 256, 40)).eval()
    state = {
        key: torch.from_numpy(value) for key, value in np.load(folder / "best_model.npz").items()
    }
    assert not source.load_state_dict(state, strict=False).unexpected_keys
    files = sorted((data / "modelnet40-sample").glob("*/*.npy"))[::2]
    right = {}
    for up in ("z_up", "y_up"):
        model = import_checkpoint(folder / "best_model.t7", names, Preprocessing(up, "unit_sphere"))
        labels = [model.classify(np.load(file)).class_name == file.parent.name for file in files]
        right[up] = np.mean(labels)
    assert right["y_up"] > 0.65 > 0.3 > right["z_up"]
    clouds = np.array([model.preprocessing.prepare(np.load(file)).inputs for file in files[:3]])
    assert_same_scores(model, source, clouds)


def without(key):
    return {name: value for name, value in WithTransforms().state_dict().items() if name != key}


@pytest.mark.parametrize(
    ("content", "diagnosis"),
    [
        (lambda: {"sa1.mlp_convs.0.weight": torch.ones(64, 3, 1, 1)}, r"is PointNet\+\+"),
        (lambda: {"backbone.weight": torch.ones(2)}, "an unknown layout"),
        (lambda: WithTransforms(classes=40).state_dict(), "40 outputs, but 5 class names"),
        (lambda: WithTransforms(channels=6).state_dict(), "normals.*--fields normal_x"),
        (lambda: without("feat.bn2.running_var"), "incomplete"),
        (lambda: without("feat.conv2.weight"), "incomplete"),
        (lambda: {**without(""), "fc3.bias": torch.full((5,), torch.nan)}, "not all finite"),
        (lambda: without("bn1.weight"), "incomplete"),
        (lambda: {"fc1.weight": torch.ones(1).expand(10**6, 10**5)}, "limit of 512 MiB"),
        (lambda: Plain().to("meta").state_dict(), "plain, dense tensors"),
        (lambda: [torch.ones(3)], "holds a list"),
        (Plain, r"holds a source_pointnets.Plain; save the network's state_dict\(\)"),
    ],
)
def test_a_wrong_checkpoint_gets_one_line(path, content, diagnosis):
    torch.save(content(), path)
    with pytest.raises(ModelError, match=diagnosis) as caught:
        import_checkpoint(path, NAMES, Preprocessing())
    assert str(caught.value).startswith(str(path))
    assert "\n" not in str(caught.value)


def test_code_in_a_checkpoint_is_not_run(path):
    class Acts:
        def __reduce__(self):
            return os.mkdir, (str(path.with_name("ran")),)

    torch.save({"model_state_dict": Plain().state_dict(), "extra": Acts()}, path)
    with pytest.raises(ModelError, match=r"safely|not a state dict"):
        import_checkpoint(path, NAMES, Preprocessing())
    assert not path.with_name("ran").exists()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("zipped", [True, False])
def test_damage_gives_a_model_or_a_model_error(path, zipped):
    torch.save(Plain().state_dict(), path, _use_new_zipfile_serialization=zipped)
    whole, rng, refused = np.fromfile(path, np.uint8), np.random.default_rng(0), 0
    for trial in range(40):
        damaged = whole[: rng.integers(len(whole))] if trial % 4 == 0 else whole.copy()
        damaged[rng.integers(len(damaged), size=2)] = rng.integers(256, size=2)
        damaged.tofile(path)
        try:
            import_checkpoint(path, NAMES, Preprocessing())
        except ModelError:
            refused += 1
    assert refused >= 10
