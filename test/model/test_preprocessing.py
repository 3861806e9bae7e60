import numpy as np
import pytest

from lime3d_ros.clouds.simulator.lidar import yaw_matrix
from lime3d_ros.errors import CloudError
from lime3d_ros.model.preprocessing import NORMALS, Preprocessing, TooFewPointsError, thin

POINTS = np.random.default_rng(0).gamma(2, size=(200, 3)) * [1, 0.4, 0.3]
CENTRED = POINTS - POINTS.mean(axis=0)


@pytest.mark.parametrize("normalize", ["center", "unit_sphere", "upright"])
def test_the_input_does_not_depend_on_the_place(normalize):
    prepare = Preprocessing(normalize=normalize).prepare
    far = prepare(POINTS + np.array([4e5, 5.8e6, 310]))
    np.testing.assert_allclose(far.inputs, prepare(POINTS).inputs, atol=1e-5)
    assert far.inputs.dtype == np.float32


def test_unit_sphere_and_y_up():
    inputs = Preprocessing("y_up", "unit_sphere").prepare(POINTS).inputs
    expected = CENTRED[:, [0, 2, 1]] * [1, 1, -1] / np.linalg.norm(CENTRED, axis=1).max()
    np.testing.assert_allclose(inputs, expected, atol=1e-6)


@pytest.mark.parametrize(("yaw", "mirror"), [(0.3, 1), (2, -1), (-2.9, 1)])
def test_upright_forgets_yaw_and_mirroring_but_keeps_metres(yaw, mirror):
    prepare = Preprocessing(normalize="upright").prepare
    inputs = prepare((POINTS * [1, mirror, 1]) @ yaw_matrix(yaw)).inputs
    np.testing.assert_allclose(inputs, prepare(POINTS).inputs, atol=1e-5)
    np.testing.assert_allclose(inputs[:, 2], POINTS[:, 2] - POINTS[:, 2].min(), atol=1e-5)
    variances = np.linalg.eigvalsh(np.cov(POINTS[:, :2].T))[::-1]
    np.testing.assert_allclose(np.cov(inputs[:, :2].T), np.diag(variances), atol=1e-4)


def test_normals_turn_with_the_points_and_other_fields_do_not():
    preprocessing = Preprocessing("y_up", fields=",".join([*NORMALS, "intensity"]))
    intensity = np.r_[np.nan, np.arange(1, 200)]
    inputs = preprocessing.prepare(np.c_[POINTS, CENTRED, intensity]).inputs
    np.testing.assert_allclose(inputs[:, 3:6], inputs[:, :3], atol=1e-5)
    np.testing.assert_array_equal(inputs[:, 6], np.arange(200))


def test_rows_name_the_points_that_are_left():
    points = POINTS.copy()
    points[::4], points[1], points[2] = np.nan, 0, np.inf
    prepared = Preprocessing(points=64).prepare(points)
    assert len(set(prepared.rows)) == 64
    assert np.isfinite(prepared.points).all()
    assert prepared.points.all()
    np.testing.assert_array_equal(prepared.points, points[prepared.rows])


def test_thinning_keeps_every_beam_of_an_interleaved_scan():
    assert len(set(thin(64 * 256, 1024) % 64)) == 64


@pytest.mark.parametrize("points", [np.empty((0, 3)), POINTS[:1], np.ones((9, 3)), POINTS * np.nan])
def test_an_object_without_shape_is_refused(points):
    with pytest.raises(TooFewPointsError):
        Preprocessing(normalize="unit_sphere").prepare(points)


@pytest.mark.parametrize("points", [POINTS.T, POINTS[0], POINTS.astype(str)])
def test_another_layout_is_refused(points):
    with pytest.raises(CloudError, match=r"shape \(N, 3\)"):
        Preprocessing().prepare(points)
