import numpy as np
from audit_inputs import column, ruler

from lime3d_ros import explain
from lime3d_ros.audit.remnants import ground_evidence, ground_remnants

SKIRT = np.linspace([5.8, 0, -1.5], [8, 0, -1.45], 60)


def test_low_points_are_ground_only_where_they_carry_nothing():
    assert ground_remnants(np.vstack([column(1), SKIRT])).tolist() == [False] * 200 + [True] * 60


def test_the_grid_agrees_with_distances_to_within_a_cell():
    points = np.random.default_rng(0).uniform([-9, -9, 0], [9, 9, 0.6], (1000, 3))
    low, above = points[:, 2] < points[:, 2].min() + 0.15, points[:, 2] > points[:, 2].min() + 0.3
    gap = np.linalg.norm(points[:, None, :2] - points[above, :2], axis=2).min(axis=1)
    found = ground_remnants(points)
    assert found[low & (gap > 0.75)].all()
    assert not found[~low | (gap < 0.28)].any()
    assert 0 < found.sum() < low.sum()


def test_a_flat_object_is_not_its_own_ground():
    assert not ground_remnants(SKIRT).any()


def test_the_bottom_of_something_that_floats_over_the_road_is_not_ground():
    found = explain(ruler(1.5, axis=0), np.vstack([column(1), SKIRT]))
    assert ground_evidence(found, "z_up", SKIRT - [0, 0, 0.1])[0] > 0.6
    assert ground_evidence(found, "z_up", SKIRT - [0, 0, 2])[0] == 0
