import numpy as np
import pytest
from method_cases import blob, mast, random_model, span_model

from lime3d_ros import Lime3dError, evaluate, read_cloud
from lime3d_ros.evaluation.comparison import measure
from lime3d_ros.evaluation.paper import STANDARD
from lime3d_ros.evaluation.table import PLAUSIBILITY, Table
from lime3d_ros.methods.registry import METHODS
from lime3d_ros.model.checkpoint import import_checkpoint
from lime3d_ros.model.class_list import read_class_names
from lime3d_ros.model.preprocessing import Preprocessing


def test_the_default_is_every_method_that_can_ask_the_model():
    started = []
    rows = evaluate(random_model(), [blob(64)], progress=started.append).rows
    assert list(rows) == started == [name for name in METHODS if name != "exemplar"]
    opaque = evaluate(span_model(), [mast(32)]).rows
    assert list(opaque) == ["lime", "kernel_shap", "occlusion", "anchors"]
    assert np.isnan(opaque["lime"].mean("randomised"))


def test_a_variants_own_settings_win_over_the_shared_ones():
    own = "lime: flip = zero, clusters=4,kernel_width=1"
    rows = evaluate(random_model(), [blob()], ["lime", own], clusters=8, score="logit").rows
    found = [
        (s.flip, s.clusters, s.kernel_width, s.score) for s in (r.settings for r in rows.values())
    ]
    assert found == [("remove", 8, 0.25, "logit"), ("zero", 4, 1, "logit")]


def test_a_row_holds_each_objects_value_and_their_mean():
    objects = [blob(seed=seed) for seed in range(3)]
    found = evaluate(random_model(), objects, "occlusion")
    alone = [evaluate(random_model(), [o], "occlusion").rows["occlusion"] for o in objects]
    row, areas = found.rows["occlusion"], [one.mean("deletion") for one in alone]
    assert row.values["deletion"].tolist() == areas
    assert row.standard_error("deletion") == pytest.approx(np.std(areas, ddof=1) / 3**0.5)
    np.testing.assert_allclose(row.curves.random, np.mean([a.curves.random for a in alone], axis=0))
    assert f"{np.mean(areas):.3f} ±" in str(found)
    assert "Fidelity" not in str(found)


def test_a_name_stays_text_in_a_table():
    row = measure(random_model(), [blob()], STANDARD)
    line = str(Table("T", ["deletion", "frames"], {"<b>a|b\n_c_ d_e": row})).splitlines()[-1]
    assert line.startswith(r"| \<b\>a\|b \_c\_ d_e | 0.")
    assert line.split("|")[-2].strip() == "-"


@pytest.mark.parametrize(
    ("objects", "variant", "message"),
    [
        ([], "lime", "no objects"),
        ([blob(), np.ones((4, 3))], "lime", "object 1: all 4 points"),
        ([blob()], "lime:flip", "is not like lime:flip=zero"),
        ([blob()], "lime:clusters=many", "is not like lime:flip=zero"),
        ([blob()], "lime:flop=zero", "no setting 'flop'"),
        ([blob()], "lime:target=boat", "no class 'boat'"),
    ],
)
def test_bad_input_is_named_before_the_long_part(objects, variant, message):
    started = []
    with pytest.raises(Lime3dError, match=message):
        evaluate(random_model(), objects, ["occlusion", variant], progress=started.append)
    assert not started


def test_lime_meets_its_targets_on_the_modelnet40_sample(data):
    pytest.importorskip("torch")
    folder = data / "modelnet40-pointnet"
    names = read_class_names(folder / "shape_names.txt")
    model = import_checkpoint(folder / "best_model.t7", names, Preprocessing("y_up", "unit_sphere"))
    shapes = [read_cloud(path) for path in sorted(data.glob("modelnet40-sample/*/*.npy"))]
    row = measure(model, shapes, STANDARD)
    assert len(shapes) == 78
    for name, target in zip((*PLAUSIBILITY, "weighted_r2"), (0.93, 0.9, 0.85, 0.7), strict=True):
        assert row.mean(name) >= target, name
