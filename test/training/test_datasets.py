from collections import Counter

import numpy as np
import pytest

from lime3d_ros.errors import CloudError
from lime3d_ros.training import street
from lime3d_ros.training.datasets import Example, read_dataset, split


def test_views_share_a_folder_or_the_start_of_their_name(tmp_path):
    names = ["car/a__1", "car/a__2", "car/b", "car/c/1", "car/c/2", "dog/a", ".cache/a"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(tmp_path / name, np.eye(3))
    (tmp_path / "car" / "README.txt").write_text("Cars.")
    groups = Counter(example.group for example in read_dataset(tmp_path))
    assert groups == {"car/a": 2, "car/b": 1, "car/c": 2, "dog/a": 1}


@pytest.mark.parametrize("seed", range(5))
def test_a_split_keeps_views_together_and_trains_on_every_class(seed):
    sizes = {"car": 10, "dog": 1}
    groups = [(name, f"{name}{index}") for name, size in sizes.items() for index in range(size)]
    examples = [Example(np.eye(3), *group) for group in groups * 3]
    kept, held_out = split(examples, 0.8, np.random.default_rng(seed))
    assert (len(kept), len(held_out)) == (9, 24)
    assert not {example.group for example in kept} & {example.group for example in held_out}
    assert {example.class_name for example in kept} == set(sizes)


def test_sydney_has_its_official_folds_and_stands_upright(data):
    examples = read_dataset(data / "sydney", ["intensity"])
    in_folds = [example for example in examples if example.fold is not None]
    assert (len(examples), len(in_folds)) == (631, 588)
    assert len({example.class_name for example in in_folds}) == 14
    assert {example.fold for example in in_folds} == {0, 1, 2, 3}
    assert np.median([e.points[:, 2].max() for e in examples if e.class_name == "tree"]) > 0
    assert max(example.points[:, 3].max() for example in examples) > 250
    with pytest.raises(CloudError, match="no field 'ring'"):
        read_dataset(data / "sydney", ["ring"])


def test_a_truncated_sydney_object_is_named(tmp_path):
    for folder in ("objects", "folds"):
        (tmp_path / folder).mkdir()
    (tmp_path / "objects" / "car.0.0.bin").write_bytes(bytes(100))
    with pytest.raises(CloudError, match=r"car\.0\.0\.bin: not an object of 34-byte"):
        read_dataset(tmp_path)


def test_no_segment_of_a_held_out_object_is_trained_on(data):
    objects = read_dataset(data / "sydney")
    kept, held_out = street.sydney_examples(data / "sydney", objects, 0.2, np.random.default_rng(0))
    assert not {example.group for example in kept} & {example.group for example in held_out}
    assert len(held_out) > 1.3 * len({example.name for example in held_out})
    assert {example.class_name for example in kept} == {"", *street.CLASS_NAMES}
