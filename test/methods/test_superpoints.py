import numpy as np
import pytest
from method_cases import blob

from lime3d_ros.methods.superpoints import grids, kmeans


def squared(points, centres):
    return ((points[:, None] - centres) ** 2).sum(axis=2)


def algorithm_1(points, count, iterations):
    """The slow twin, in integers."""
    chosen = [int((points**2).sum(axis=1).argmax())]
    while len(chosen) < count and (gaps := squared(points, points[chosen]).min(axis=1)).any():
        chosen.append(int(gaps.argmax()))
    cluster = squared(points, points[chosen]).argmin(axis=1)
    for _ in range(iterations):
        means = [np.rint(points[cluster == index].mean(axis=0)) for index in range(len(chosen))]
        moved = squared(points, np.array(means, int)).argmin(axis=1)
        if len(set(moved)) < len(chosen):
            break
        cluster = moved
    return cluster


def partitions(objects, count, iterations=2):
    rounded = grids(objects)
    return rounded, kmeans(rounded, [grid.farthest(count) for grid in rounded], iterations)


@pytest.mark.parametrize("count", [2, 8, 50, 200])
def test_a_batch_equals_the_slow_algorithm_on_each_object(count):
    rng = np.random.default_rng(count)
    objects = [blob(size, size) * rng.uniform(0.1, 9, 3) for size in (2, 9, 60, 333, 1024)]
    objects.append(rng.integers(0, 3, (80, 3)).astype("f4"))  # ties and repeated points
    for grid, partition in zip(*partitions(objects, count, 5), strict=True):
        expected = algorithm_1(grid.rows[:3].T.astype(int), count, 5)
        np.testing.assert_array_equal(partition.cluster_of_point, expected)
        assert len(partition) == len(set(expected))


def test_an_object_stops_before_a_step_that_would_empty_a_cluster():
    line = np.outer([0, *[2.5] * 9, 5.1, 12, *[12.2] * 9, 19], [1, 0, 0])
    rounded = grids([line, blob()])
    seeds = [[0, 10, 21], rounded[1].farthest(4)]
    stopped, other = kmeans(rounded, seeds, 3)
    assert np.bincount(stopped.cluster_of_point).tolist() == [10, 2, 10]
    np.testing.assert_allclose(stopped.centres[:, 0], [0, 5.1, 19], atol=0.01)
    np.testing.assert_array_equal(other.centres, partitions([blob()], 4, 3)[1][0].centres)


def test_centres_are_in_the_callers_frame_and_take_any_further_points():
    points = blob(400) + np.array([691e3, 5335e3, 520])
    [partition] = partitions([points], 16)[1]
    many = blob(30_000, 1) + np.array([691e3, 5335e3, 520])
    expected = squared(many, partition.centres).argmin(axis=1)
    assert np.mean(partition.nearest(many) == expected) > 0.999
    assert np.mean(partition.nearest(points) == partition.cluster_of_point) > 0.98
