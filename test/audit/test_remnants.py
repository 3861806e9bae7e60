import numpy as np
from audit_inputs import column, ruler

from lime3d_ros import explain
from lime3d_ros.audit.remnants import ground_evidence, ground_remnants

SKIRT = np.linspace([5.8, 0, -1.5], [8, 0, -1.45], 60)


def test_low_points_are_ground_only_where_they_carry_nothing():
    assert ground_remnants(np.vstack([column(1), SKIRT])).tolist() == [False] * 200 + [True] * 60


def test_a_flat_object_is_not_its_own_ground():
    assert not ground_remnants(SKIRT).any()


def test_the_bottom_of_something_that_floats_over_the_road_is_not_ground():
    found = explain(ruler(1.5, axis=0), np.vstack([column(1), SKIRT]))
    assert ground_evidence(found, "z_up", SKIRT - [0, 0, 0.1])[0] > 0.6
    assert ground_evidence(found, "z_up", SKIRT - [0, 0, 2])[0] == 0
