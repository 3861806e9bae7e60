import numpy as np
import pytest

from lime3d_ros.training.augmentation import distort, hide, on_beams, resense, with_ground

BLOCK = np.random.default_rng(0).uniform([10, -1, -1.8], [14, 1, -0.3], (600, 3))


@pytest.mark.parametrize("count", [2, 15, 600])
@pytest.mark.parametrize("simulated", [False, True])
def test_views_stay_near_the_object_and_leave_it_unchanged(count, simulated):
    rng, points = np.random.default_rng(0), BLOCK[:count].copy()
    for _ in range(100):
        view = hide(resense(points, rng, simulated), rng)
        assert len(view) >= min(count, 14)
        assert (np.abs(view - [12, 0, -1.05]) < [3, 2, 1.6]).all()
    np.testing.assert_array_equal(points, BLOCK[:count])


def test_distortion_keeps_size_and_fields():
    points = np.c_[BLOCK, np.arange(600)]
    moved = distort(points, np.random.default_rng(0))
    np.testing.assert_allclose(moved.std(axis=0), points.std(axis=0), rtol=0.08)
    np.testing.assert_array_equal(moved[:, 3], points[:, 3])


def test_dropping_beams_leaves_evenly_spaced_ones():
    degrees = np.arange(-24, 2, 0.42)
    points = np.c_[np.full(len(degrees), 10), 0 * degrees, 10 * np.tan(np.radians(degrees))]
    kept = degrees[on_beams(points, 2.0, np.random.default_rng(0))]
    assert len(kept) >= 12
    np.testing.assert_allclose(np.diff(kept), 2, atol=0.42)


def test_ground_lies_at_its_level():
    ground = with_ground(BLOCK, -2.0, np.random.default_rng(0))[len(BLOCK) :]
    assert len(ground) > 5
    np.testing.assert_allclose(ground[:, 2], -2, atol=0.07)
