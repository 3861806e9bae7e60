import numpy as np
from scipy import ndimage

from lime3d_ros.clouds import grouping


def test_touching_groups_are_those_of_a_flood_fill(monkeypatch):
    monkeypatch.setattr(grouping, "_DOUBLING_RANGE_M", np.inf)
    rng = np.random.default_rng(0)
    for density in (0.02, 0.06, 0.1, 0.2):
        occupied = rng.random((30, 30, 13)) < density
        x, y, height = (np.argwhere(occupied) + 0.5).T.astype(np.float32)
        grid = grouping._Grid(x - 15, y - 15, height * grouping._VOXEL_HEIGHT_M, 1.0)
        ours = grid.touching_groups()[grid.voxel_of_point]
        theirs, count = ndimage.label(occupied, np.ones((3, 3, 3)))
        assert len(set(zip(ours, theirs[occupied], strict=True))) == len(set(ours)) == count


def upright(x, half_width=0.8):
    return np.mgrid[x : x + 0.01, -half_width:half_width:0.05, 0.3:1.5:0.05].reshape(3, -1).T


def groups_of(*parts):
    x, y, height = np.vstack(parts).T.astype(np.float32)
    group = grouping.group_points(x, y, height, 0.13, 20)
    return [set(part) for part in np.split(group, np.cumsum([len(it) for it in parts])[:-1])]


ROOF_LINE = np.mgrid[10.7:10.71, -0.6:0.6:0.03, 1.45:1.46].reshape(3, -1).T


def test_a_roof_line_joins_the_car_before_it():
    back, roof = groups_of(upright(10), ROOF_LINE)
    assert back == roof


def test_a_person_behind_a_car_stays_apart():
    back, person = groups_of(upright(10), upright(10.7, 0.25))
    assert back.isdisjoint(person)


def test_a_fragment_does_not_bridge_two_objects():
    back, roof, wall = groups_of(upright(10), ROOF_LINE, upright(11.6, 2))
    assert back == roof
    assert back.isdisjoint(wall)


def column(degrees, range_m):
    bearing, heights = np.radians(degrees), np.arange(0.3, 4, 0.1)
    return [(range_m * np.cos(bearing), range_m * np.sin(bearing), z) for z in heights]


def test_the_strips_of_a_grazed_wall_join_and_a_row_of_poles_does_not():
    wall = groups_of(*(column(10 + 0.35 * n, 40 - 1.5 * n) for n in range(5)))
    assert len(set.union(*wall)) == 1
    poles = groups_of(*(column(10 + 2 * n, 40 - 1.5 * n) for n in range(5)))
    assert len(set.union(*poles)) == 5
