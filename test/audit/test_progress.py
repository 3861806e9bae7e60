"""Tracks, the gallery and the tally, over more frames than a test could explain."""

import json

import numpy as np

from lime3d_ros.audit.frames import Frame
from lime3d_ros.audit.gallery import Gallery
from lime3d_ros.audit.inspection import Inspected, Inspection
from lime3d_ros.audit.progress import Progress
from lime3d_ros.audit.settings import FindingSettings
from lime3d_ros.audit.tally import MAX_BINS


def thing(x, y=0, name="car", probability=0.9, point_count=100, **more):
    record = {"class_name": name, "probability": probability, "point_count": point_count}
    record |= {"centre": [x, y, 0], "size": [4, 2, 1], "verdict": "reliable"}
    return Inspected(
        record | {"removal_share": None, "ground_share": 0} | more, '{"a":0}', [{"title": ""}]
    )


def absorb(progress, objects, offset_s=None):
    number = progress.taken
    frame = Frame("scan", number, 0, "lidar", 0, offset_s or number / 10, ())
    lines = progress.absorb(frame, Inspection(objects), "id", FindingSettings())
    return [json.loads(line) for line in lines]


def start(size=5):
    return Progress.start(Gallery(size), 1)


def test_tracks_follow_objects_past_a_fast_sensor():
    progress = start()
    absorb(progress, [thing(10 * n) for n in range(4)])
    later = absorb(
        progress, [thing(10 * n - 3, name="bus" if n == 2 else "car") for n in (3, 2, 1)]
    )
    assert [record["track_id"] for record in later] == [3, 2, 1]
    assert [record["findings"] for record in later] == [[], ["label_change"], []]


def test_another_object_in_the_same_place_is_no_label_change():
    for objects, offset_s in [
        ([thing(0, name="bus", point_count=400)], 0.1),
        ([thing(0, name="bus")], 5),
        ([thing(9, name="bus")], 0.1),
    ]:
        progress = start()
        absorb(progress, [thing(0)])
        assert absorb(progress, objects, offset_s)[0]["findings"] == []


def test_the_gallery_keeps_each_track_at_its_worst_and_a_rare_mistake_among_common_ones():
    progress = start(size=3)
    for probability in (0.7, 0.99, 0.8):
        common = [thing(10 * n, probability=probability, true_class="bus") for n in range(6)]
        absorb(progress, [*common, thing(99, probability=0.61, true_class="child")])
    shown = [(c["record"]["true_class"], c["record"]["frame"]) for c in progress.gallery.cards()]
    assert shown == [("bus", 1), ("bus", 1), ("child", 0)]


def test_the_state_is_no_larger_after_ten_times_the_frames():
    progress, rng, sizes = start(), np.random.default_rng(0), []
    for frames in (MAX_BINS, 10 * MAX_BINS):
        while progress.taken < frames:
            names = rng.choice(["car", "bus"], 2).tolist()
            absorb(progress, [thing(0, 0, names[0]), thing(rng.uniform(9, 99), 0, names[1], 0.4)])
        sizes.append(len(json.dumps(progress.state())))
    assert sizes[1] < 1.1 * sizes[0]
    bins = [each["counts"] for each in progress.tally.bins]
    assert sum(counts["frames"] for counts in bins) == 10 * MAX_BINS
    assert sum(counts["any_low_confidence"] for counts in bins) == 10 * MAX_BINS
