import driver_layouts
import numpy as np
import pytest
import scenarios
from lime3d_ros.msg import Classified, Labels
from scenarios import Diagnostics, cloud, objects, segments
from sensor_msgs.msg import PointCloud2

from lime3d_ros.clouds.axes import from_z_up
from lime3d_ros.clouds.pointcloud2 import decode


def names(labels):
    return [label.class_name for label in labels.labels]


def labels_of(rig, publisher, heard, message):
    def answered():
        return next((m for m in heard if m.header == message.header), None)

    for _ in range(20):
        publisher.publish(message)
        try:
            return rig.wait(answered, within_s=3)
        except TimeoutError:
            continue
    return rig.wait(answered, within_s=0)


def test_every_driver_layout_gives_the_labels_of_a_clean_cloud(rig):
    rig.start("segmenter")
    rig.start("classifier")
    heard, publisher = rig.listen(Labels, "labels"), rig.publisher(PointCloud2, "points")
    found = {}
    for stamp, layout in enumerate(driver_layouts.SCAN_LAYOUTS):
        message = driver_layouts.build(layout, scenarios.scan(), stamp_ns=stamp * 10**9)
        if layout != "map_float64":  # there the sensor's place is unknown, so the voxels differ
            found[layout] = names(labels_of(rig, publisher, heard, driver_layouts.to_ros(message)))
    assert len(found["clean"]) > 10
    assert found == dict.fromkeys(found, found["clean"])


@pytest.mark.parametrize("step_ms", [0, 1])
def test_a_burst_of_objects_becomes_one_frame(pair, model, step_ms):
    nodes = pair()
    nodes.answer(segments(500))
    burst = [cloud(points, 1000 + step_ms * n) for n, points in enumerate(objects() * 10)]
    nodes.answer(*burst)
    heard = nodes.outputs.labels
    nodes.outputs.rig.wait(lambda: sum(len(m.labels) for m in heard if m.header.stamp.sec) >= 30)
    found = [name for labels in heard if labels.header.stamp.sec for name in names(labels)]
    assert found[:30] == [model.classify(points).class_name for points in objects()] * 10
    assert max(len(labels.labels) for labels in heard) > 3


@pytest.mark.parametrize(
    ("ids", "kept"),
    [
        (np.uint32([40, 30, 50]), [40, 30, 50]),
        (np.int32([40, -1, 30]), [40, 30]),
        (np.int32([4, 3, 3]), [0, 1, 2]),
    ],
)
def test_a_burst_with_one_id_in_each_cloud_keeps_those_that_differ(pair, ids, kept):
    nodes = pair()
    nodes.answer(segments(500))

    def ids_of_a_burst(stamp_ms):
        labelled = zip(objects(), ids, strict=True)
        burst = [cloud(p, stamp_ms, label=np.full(len(p), n, n.dtype)) for p, n in labelled]
        return [label.segment_id for label in nodes.answer(*burst)[0].labels]

    # A busy machine may pause within a burst, which ends it.
    assert any(ids_of_a_burst(1000 * attempt) == kept for attempt in range(1, 6))


def test_a_slow_publisher_s_bursts_become_whole_frames(rig):
    rig.start("classifier")
    heard, publisher = rig.listen(Labels, "labels"), rig.publisher(PointCloud2, "segments")
    for second in range(1, 9):
        for points in objects():
            publisher.publish(cloud(points, 1000 * second))
            rig.spin(0.1)
    rig.wait(lambda: any(m.header.stamp.sec == 8 for m in heard))
    assert [len(m.labels) for m in heard if m.header.stamp.sec >= 6] == [3, 3, 3]


def test_id_fields_up_axes_and_map_frames_change_no_label(rig, pair):
    nodes = pair()
    clean = nodes.answer(segments(1000))
    for stamp, field in enumerate(("label", "id", "cluster_id", "ObjIdx"), 2):
        assert names(nodes.answer(segments(1000 * stamp, field))[0]) == names(clean[0])
    decoded = decode(segments())
    points, ids = decoded.points, decoded.field("segment_id")
    far = nodes.answer(cloud(points + np.array([691e3, 5335e3, 520]), 7000, segment_id=ids))
    assert names(far[0]) == names(clean[0])
    assert rig.set("classifier", up="y_down", id_field="intensity").successful
    turned = nodes.answer(cloud(from_z_up(points, "y_down"), 8000, intensity=ids.astype("f4")))
    assert names(turned[0]) == names(clean[0])
    assert turned[1].up == "y_down"


def test_bad_segments_get_a_clear_message_and_the_next_is_handled(rig, pair):
    nodes = pair()
    nodes.answer(segments(1000))
    bad = driver_layouts.bad_messages(objects()[0])
    bad["one_point"] = driver_layouts.build("clean", objects()[0][:1]), "too few points"
    for message, words in bad.values():
        nodes.publisher.publish(driver_layouts.to_ros(message))
        rig.wait(lambda words=words: words in nodes.classifier.log, words)
    lone = rig.wait(lambda: [m for m in nodes.outputs.explanations if len(m.explanations) == 1])
    assert lone[0].explanations[0].verdict == "too_few_points"
    scenarios.check_frame(*nodes.answer(segments(2000)))


def test_bad_scans_get_a_clear_message_and_the_next_is_handled(rig):
    segmenter = rig.start("segmenter")
    heard, publisher = rig.listen(PointCloud2, "segments"), rig.publisher(PointCloud2, "points")
    labels_of(rig, publisher, heard, cloud(scenarios.scan(), 1000))
    bad = driver_layouts.bad_messages(scenarios.scan())
    bad["one_point"] = driver_layouts.build("clean", objects()[0][:1]), "too few points"
    for message, words in bad.values():
        publisher.publish(driver_layouts.to_ros(message))
        rig.wait(lambda words=words: words in segmenter.log, words)
    rig.wait(lambda: sum(not message.width for message in heard) == 3, "three empty frames")
    intensity = np.arange(len(scenarios.scan()), dtype="f4")
    found = decode(labels_of(rig, publisher, heard, cloud(scenarios.scan(), 2000, i=intensity)))
    np.testing.assert_array_equal(found.points, scenarios.scan()[found.field("i").astype(int)])


def test_a_frame_without_objects_clears_the_view(pair):
    _, _, overlay, markers = pair().answer(cloud(np.empty((0, 3), "f4"), id=np.empty(0, "u4")))
    assert (overlay.width, overlay.point_step, overlay.header.frame_id) == (0, 24, "velodyne")
    assert "rgb" in [field.name for field in overlay.fields]
    assert len(markers.markers) == 1


def test_an_inconsistent_classified_message_is_refused(rig, pair, model):
    nodes = pair()
    nodes.answer(segments(1000))
    broken = Classified(model_id=model.model_id, segment_ids=[1], cloud=segments())
    rig.publisher(Classified, "classified").publish(broken)
    rig.wait(lambda: "inconsistent" in nodes.explainer.log)
    scenarios.check_frame(*nodes.answer(segments(2000)))


@pytest.mark.parametrize("name", ["classifier", "explainer"])
def test_a_missing_or_damaged_model_is_named(rig, tmp_path, name):
    (tmp_path / "cut.npz").write_bytes(b"PK\x03\x04 and no more")
    nodes = {file: rig.start(name, model=tmp_path / file) for file in ("absent.npz", "cut.npz")}
    for file, node in nodes.items():
        assert node.wait(60) == 2
        assert file in node.log


def test_the_input_follows_a_publisher_that_returns_with_another_qos(rig):
    rig.start("classifier")
    heard = rig.listen(Labels, "labels")
    for stamp, best_effort in enumerate((False, True, False), 1):
        publisher = rig.publisher(PointCloud2, "segments", best_effort)
        assert labels_of(rig, publisher, heard, segments(1000 * stamp)).labels
        rig.node.destroy_publisher(publisher)
    Diagnostics(rig).wait("/classifier", lambda status, _: "nothing publishes" in status.message)
