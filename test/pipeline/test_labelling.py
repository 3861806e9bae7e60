import numpy as np
import pytest
from method_cases import blob
from scipy.spatial.transform import Rotation

from lime3d_ros.clouds.axes import TO_Z_UP, from_z_up, yaw_quaternions
from lime3d_ros.clouds.segments import Segments
from lime3d_ros.pipeline.labelling import fit_boxes, label_frame


def test_a_label_does_not_depend_on_its_frame(model):
    rng = np.random.default_rng(0)
    objects = [blob(int(rng.integers(2, 2000)), n) * rng.uniform(0.1, 2, 3) for n in range(40)]
    frame = label_frame(model, Segments.join(objects))
    alone = [model.classify(points) for points in objects]
    assert frame.class_names == [label.class_name for label in alone]
    np.testing.assert_allclose(frame.probabilities, [x.probability for x in alone], atol=1e-5)


@pytest.mark.parametrize("up", TO_Z_UP)
def test_a_box_with_its_orientation_fits_the_points_tightly(up):
    corners = np.array(np.meshgrid([-2, 2], [-1, 1], [-0.7, 0.7])).reshape(3, -1).T
    points = from_z_up(Rotation.from_euler("z", 0.6).apply(corners) + np.array([30, -8, 1]), up)
    boxes = fit_boxes(Segments.join([points]), up)
    np.testing.assert_allclose(boxes.sizes[0], [4, 2, 1.4], atol=1e-4)
    turn = Rotation.from_quat(yaw_quaternions(boxes.yaws, up)[0])
    np.testing.assert_allclose(turn.inv().apply(points - boxes.centres[0]), corners, atol=1e-4)
