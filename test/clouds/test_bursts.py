import pytest

from lime3d_ros.clouds.bursts import continues_burst
from lime3d_ros.clouds.segments import MAX_OBJECTS


@pytest.mark.parametrize(("gap_ms", "joins"), [(0, True), (1, True), (50, False), (-1, False)])
def test_close_stamps_form_one_frame(gap_ms, joins):
    assert continues_burst(3, (10**9, "lidar"), (10**9 + gap_ms * 10**6, "lidar")) is joins


def test_another_frame_id_or_a_full_frame_ends_the_burst():
    assert not continues_burst(3, (0, "front"), (0, "rear"))
    assert not continues_burst(MAX_OBJECTS, (0, "front"), (0, "front"))
