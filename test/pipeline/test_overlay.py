from dataclasses import replace

import numpy as np
from method_cases import blob, random_model

from lime3d_ros import explain
from lime3d_ros.clouds.segments import Segments
from lime3d_ros.pipeline.captions import MAX_CAPTIONS, captions
from lime3d_ros.pipeline.labelling import label_frame
from lime3d_ros.pipeline.outcome import Outcome
from lime3d_ros.pipeline.overlay import (
    AGAINST,
    FOR,
    NEUTRAL,
    NOT_EXPLAINED,
    channels,
    cluster_colours,
    overlay,
)

MODEL = random_model()


def test_one_symmetric_scale_and_dim_colours_within_the_noise():
    weights, errors = np.array([4.0, -4, 0, 4, -2, 2]), np.array([0, 0, 0, 3, 0, 0])
    e = replace(explain(MODEL, blob(), clusters=6), weights=weights, standard_errors=errors)
    colours = cluster_colours(e)
    assert colours[:2].tolist() == [FOR, AGAINST]
    shades, neutral = channels(colours).astype(int), channels(NEUTRAL).astype(int)
    np.testing.assert_allclose(shades[2:4], [neutral / 2, shades[0] / 2], atol=1)
    np.testing.assert_allclose(shades[4:], (shades[[1, 0]] + neutral) / 2, atol=2)


def test_every_point_is_coloured_also_those_the_model_did_not_see():
    large, small = blob(5000), blob(50)
    frame, e = label_frame(MODEL, Segments.join([large, small])), explain(MODEL, large, clusters=16)
    records = overlay(frame, [Outcome.of(e), Outcome("over_budget")]).records
    assert records["segment_id"].tolist() == [0] * 5000 + [1] * 50
    assert set(records["rgb"][5000:]) == {NOT_EXPLAINED}
    nearest = np.linalg.norm(large[:, None] - e.partition.centres, axis=2).argmin(axis=1)
    assert np.mean(records["rgb"][:5000] == cluster_colours(e)[nearest]) > 0.99
    np.testing.assert_allclose(records["attribution"][e.rows], e.point_attributions, rtol=1e-6)


def test_captions_are_bounded_ascii_and_put_recognised_objects_first():
    frame = label_frame(MODEL, Segments.join([blob(9, n) for n in range(200)]))
    frame = replace(frame, class_names=["unknown"] * 199 + ["v\u00e9lo \u00b1"])
    e = explain(MODEL, blob(), target="pole")
    texts = captions(frame, [Outcome("over_budget")] * 199 + [Outcome.of(e)])
    assert len(texts) == MAX_CAPTIONS
    [named] = [caption for caption in texts if caption.namespace == "objects"]
    assert named.text == f"velo ? {frame.probabilities[-1]:.2f}\nas pole: reliable"
    assert named.position[2] > frame.segments.points[-9:, 2].max()
