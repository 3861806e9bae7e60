import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from lime3d_ros.clouds.axes import TO_Z_UP, from_z_up, to_z_up, yaw_quaternions
from lime3d_ros.errors import SettingsError


@pytest.mark.parametrize("up", TO_Z_UP)
def test_the_named_axis_becomes_z_without_mirroring(up):
    turned = to_z_up(np.eye(3, dtype=np.float32), up)
    assert turned.dtype == np.float32
    assert turned["xyz".index(up[0])].tolist() == [0, 0, 1 if up.endswith("up") else -1]
    assert np.linalg.det(turned) == pytest.approx(1)
    np.testing.assert_array_equal(from_z_up(turned, up), np.eye(3))


def test_the_usual_conventions():
    point = np.array([[1.0, 2, 3]])
    assert from_z_up(point, "y_up").tolist() == [[1, 3, -2]]
    assert from_z_up(point, "y_down").tolist() == [[-2, -3, 1]]  # an optical frame looks along z
    assert from_z_up(point, "z_down").tolist() == [[1, -2, -3]]


def test_an_unknown_axis_lists_the_choices():
    with pytest.raises(SettingsError, match=r"z_up, z_down.*not 'y'"):
        to_z_up(np.eye(3), "y")


@pytest.mark.parametrize("up", TO_Z_UP)
def test_a_boxs_quaternion_turns_its_axes_into_the_clouds_frame(up):
    for yaw in (0.0, 0.7, -2.0):
        upright = Rotation.from_euler("z", yaw).apply(np.eye(3))
        found = Rotation.from_quat(yaw_quaternions(np.array([yaw]), up)[0]).apply(np.eye(3))
        np.testing.assert_allclose(found, from_z_up(upright, up), atol=1e-6)
