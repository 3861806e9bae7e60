import numpy as np
import pytest

from lime3d_ros.clouds.bursts import Arrival, Patience, continues_burst, is_one_object, join_burst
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


@pytest.mark.parametrize(("pause_s", "joins"), [(0.002, True), (0.1, False)])
def test_without_stamps_a_pause_ends_the_burst(pause_s, joins):
    assert continues_burst(3, Arrival(0, "", 5), Arrival(0, "", 5 + pause_s)) is joins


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


def test_a_stamp_that_never_moves_teaches_no_patience():
    patience = Patience()
    assert {patience.quiet_s(FIRST._replace(received_s=n / 10)) for n in range(50)} == {0.03}


@pytest.mark.parametrize(
    ("ids", "one"), [((7, 7), True), ((7, 8), False), ((-1, -1), False), ((0.5, 0.5), False)]
)
def test_a_cloud_with_one_id_is_one_object(ids, one):
    assert is_one_object(cloud(*ids)) is one
    assert not is_one_object(cloud(*ids), "absent")


def test_a_burst_keeps_its_ids_only_if_they_differ():
    assert join_burst([cloud(7, 7), cloud(), cloud(3)], "label", ()).ids.tolist() == [7, 3]
    assert join_burst([cloud(7, 7), cloud(7)], "label", ()).ids.tolist() == [0, 1]
    assert not len(join_burst([cloud()], None, ()))
