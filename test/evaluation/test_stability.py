import numpy as np
import pytest
from method_cases import CLASSES, blob, mast, random_model, span_model

from lime3d_ros import evaluate, explain, wrap_model
from lime3d_ros.clouds.segments import Segments
from lime3d_ros.evaluation.randomising import randomised
from lime3d_ros.evaluation.stability import successive_views
from lime3d_ros.pipeline.labelling import label_frame

OBJECTS = [blob(seed=seed) for seed in range(3)]


def figure(measure, variant="lime", model=None, objects=OBJECTS, **options):
    return (
        evaluate(model or random_model(), objects, [variant], **options).rows[variant].mean(measure)
    )


def test_seeds_correlates_the_explanations_of_two_seeds():
    pair = [explain(random_model(), blob(), samples=64, seed=n).point_attributions for n in (4, 5)]
    found = figure("seeds", objects=[blob()], samples=64, seed=4)
    assert found == pytest.approx(np.corrcoef(pair)[0, 1])
    assert found < figure("seeds", samples=4096) < figure("seeds", "occlusion") + 1e-9


def test_stability_falls_with_the_noise():
    none, little, much = (figure("noise", noise=noise) for noise in (0, 0.02, 1))
    assert none == pytest.approx(1)
    assert none > little > much + 0.2


def test_noise_is_in_object_radii_for_a_model_that_scales():
    model = random_model(normalize="unit_sphere")
    small, large = (figure("noise", "saliency", model, [blob() * scale]) for scale in (1, 128))
    assert small == pytest.approx(large, abs=1e-3)
    assert small < 0.999


def test_frames_compares_the_same_places_of_a_moved_and_reordered_object():
    moved = blob()[::-1] + np.array([1.5, 0.3, 0])
    assert figure("frames", views=[(blob(), moved)]) > 0.99
    assert figure("frames", views=[(blob(), blob(seed=1))]) < 0.9
    assert np.isnan(figure("frames"))


def test_views_pair_the_objects_that_stay_near_and_keep_their_label():
    model, apart = span_model(), np.array([10, 0, 0])
    shrunk = (mast() - mast().mean(axis=0)) / 2 + mast().mean(axis=0)
    first = [mast(), mast() + apart, mast() + 2 * apart]
    second = [mast() + 5 * apart, shrunk + apart, mast() + 0.5]
    [(before, after)] = successive_views(
        label_frame(model, Segments.join(objects)) for objects in (first, second)
    )
    np.testing.assert_allclose([before, after], [first[0], second[2]], atol=1e-5)


def test_randomised_weights_change_lime_but_not_a_method_that_asks_no_model():
    assert figure("randomised") < 0.6
    assert figure("randomised", "exemplar") == pytest.approx(1)


@pytest.mark.parametrize("kind", ["plain", "T-Net", "torch"])
def test_randomising_shuffles_every_layer_of_a_copy(kind):
    pytest.importorskip("torch")
    model = random_model(tnet=kind == "T-Net")
    model = wrap_model(model.to_torch(), CLASSES) if kind == "torch" else model
    before, other = model.classify(blob()).probabilities, randomised(model)
    for old, new in zip(model.to_torch().parameters(), other.to_torch().parameters(), strict=True):
        assert sorted(old.flatten().tolist()) == sorted(new.flatten().tolist())
        assert old.numel() < 8 or not old.equal(new)
    assert (model.classify(blob()).probabilities == before).all()
    assert not np.allclose(other.classify(blob()).probabilities, before)
