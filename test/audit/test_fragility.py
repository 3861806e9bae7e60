import numpy as np
import pytest
from audit_inputs import column, ruler

from lime3d_ros.audit.fragility import _OneBack, _Suffixes, least_removal
from lime3d_ros.clouds.simulator.samples import sample_object
from lime3d_ros.methods.settings import ExplainSettings
from lime3d_ros.methods.subject import Subject
from lime3d_ros.model.model import UNKNOWN
from lime3d_ros.pipeline.explaining import explain_subject


def removal_of(model, points):
    subject = Subject(model, points)
    return subject, least_removal(subject, explain_subject(subject, ExplainSettings()))


@pytest.mark.parametrize("clusters", [2, 3, 8, 37, 128])
def test_the_fast_maxima_equal_the_obvious_ones(clusters):
    rng = np.random.default_rng(clusters)
    values = rng.normal(size=(clusters, 5))
    order, half = rng.permutation(clusters), clusters // 2
    cases = [_Suffixes(order, most) for most in (1, half, clusters - 1)]
    cases.append(_OneBack(order[half:], order[:half]))
    for masks in cases:
        obvious = [values[keep].max(axis=0) for keep in masks.keep]
        np.testing.assert_array_equal(masks.maximum(values), obvious)


def test_a_plain_forward_pass_confirms_each_removal(model):
    rng, confirmed = np.random.default_rng(0), 0
    for name in ["car", "pedestrian", "cyclist", "pole"] * 3:
        subject, removal = removal_of(model, sample_object(name, rng, 100))
        if removal and subject.label.class_name != UNKNOWN:
            left = model.decide(
                model.network.encode(subject.prepared.inputs[~removal.removed]).logits
            )
            assert left.class_name == removal.class_name != subject.label.class_name
            confirmed += 1
    assert confirmed


def test_the_share_is_near_the_true_least_one():
    _, removal = removal_of(ruler(), column(2.5, count=1000))
    assert 0.2 <= removal.share < 0.27


def test_a_label_that_no_removal_changes():
    assert removal_of(ruler(), column(1))[1] is None
