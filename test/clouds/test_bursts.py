import numpy as np
import pytest

from lime3d_ros.clouds.bursts import Arrival, Patience, continues_burst, is_burst_part, join_burst
from lime3d_ros.clouds.cloud import Cloud
from lime3d_ros.clouds.segments import MAX_OBJECTS

FIRST = Arrival(10**9, "lidar", 0.0)


def cloud(*ids):
    x = np.arange(1.0, len(ids) + 1)
    return Cloud.from_columns({"x": x, "y": x, "z": x, "label": np.array(ids)})


@pytest.mark.parametrize(("gap_ms", "joins"), [(0, True), (1, True), (50, False), (-1, False)])
def test_close_stamps_form_one_frame(gap_ms, joins):
    assert continues_burst(3, FIRST, Arrival(10**9 + gap_ms * 10**6, "lidar", 0.2)) is joins


def test_another_frame_id_or_a_full_frame_ends_the_burst():
    assert not continues_burst(3, FIRST, FIRST._replace(frame_id="rear"))
    assert not continues_burst(MAX_OBJECTS, FIRST, FIRST)


def quiet_after(patience, pause_s, frames, first_s=1):
    arrivals = [
        Arrival(second * 10**9, "lidar", second + part * pause_s)
        for second in range(first_s, first_s + frames)
        for part in range(3)
    ]
    return [patience.quiet_s(arrival) for arrival in arrivals][-1]


def test_patience_follows_the_pauses_of_the_latest_bursts():
    patience = Patience()
    assert quiet_after(patience, 0.08, 1) == 0.03
    assert quiet_after(patience, 0.08, 1, first_s=2) == pytest.approx(0.16)
    assert quiet_after(patience, 0.4, 2, first_s=3) == 0.5
    assert quiet_after(patience, 0.001, 25, first_s=5) == 0.03


@pytest.mark.parametrize(
    "stamps", [[0] * 50, [10**9] * 15 + [2 * 10**9] * 35, [0] * 5 + [10**9] * 45]
)
def test_a_stamp_that_stands_still_teaches_no_patience(stamps):
    patience = Patience()
    arrivals = [Arrival(stamp_ns, "lidar", n / 10) for n, stamp_ns in enumerate(stamps)]
    assert set(map(patience.quiet_s, arrivals)) == {0.03}


def test_what_was_learnt_does_not_hold_for_a_stamp_that_sticks():
    patience = Patience()
    quiet_after(patience, 0.1, 3)
    quiet_s = [patience.quiet_s(Arrival(10**11, "lidar", 100 + n / 10)) for n in range(15)]
    assert (quiet_s[0], quiet_s[-1]) == (pytest.approx(0.2), 0.03)


@pytest.mark.parametrize(
    ("ids", "part"),
    [
        *((ids, True) for ids in [(7, 7), (), (-1, -1), (np.nan, np.nan)]),
        *((ids, False) for ids in [(7, 8), (7, -1), (7, np.nan), (0.5, 0.5)]),
    ],
)
def test_a_cloud_of_at_most_one_object_is_part_of_a_burst(ids, part):
    assert is_burst_part(cloud(*ids)) is part
    assert not is_burst_part(cloud(*ids), "absent")


def test_a_burst_keeps_its_ids_and_leaves_out_what_is_no_object():
    burst = [cloud(), cloud(7, 7), cloud(-1, -1), cloud(3), cloud(3)]
    assert join_burst(burst, "", ()).ids.tolist() == [7, 3, 3]
    assert join_burst(burst, None, ()).ids.tolist() == [0, 1, 2, 3]
    assert not len(join_burst([cloud()], None, ()))
