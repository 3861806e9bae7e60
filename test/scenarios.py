"""What a running system must do. The system tests and the launch tests share these."""

from functools import cache

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from lime3d_ros.msg import Explanations, Labels
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

from lime3d_ros import load_model
from lime3d_ros.clouds.pointcloud2 import decode, pack
from lime3d_ros.clouds.segmenter import SegmenterSettings, segment
from lime3d_ros.clouds.simulator.samples import sample_object
from lime3d_ros.clouds.simulator.street import SimulatorSettings, Street
from lime3d_ros.nodes.convert import cloud_message
from lime3d_ros.pipeline.labelling import label_frame

AMPLE_MS = 20_000.0  # so that a slow machine changes no result
DISCOVERY_S = 8.0  # two nodes that both know the rig may not yet know each other


@cache
def scan():
    return Street(SimulatorSettings(beams=16)).scan(1.0).points


@cache
def objects():
    rng = np.random.default_rng(1)
    found = [sample_object(name, rng, 150) for name in ("car", "pedestrian", "pole")]
    return [
        (points - points.mean(axis=0) + [8 * place, 3, 0]).astype("f4")
        for place, points in enumerate(found, 1)
    ]


def cloud(points, stamp_ms=1000, frame_id="velodyne", **fields):
    header = Header(frame_id=frame_id)
    header.stamp.sec, header.stamp.nanosec = stamp_ms // 1000, stamp_ms % 1000 * 10**6
    return cloud_message(header, pack(points, fields))


def segments(stamp_ms=1000, field="segment_id", **more):
    ids = np.repeat([7, 8, 20], [len(points) for points in objects()]).astype("u4")
    return cloud(np.vstack(objects()), stamp_ms, **{field: ids}, **more)


class Outputs:
    """Everything that the classifier and the explainer publish."""

    def __init__(self, rig, namespace=""):
        self.rig = rig
        self.labels = rig.listen(Labels, f"{namespace}/labels")
        self.explanations = rig.listen(Explanations, f"{namespace}/explanations")
        self.clouds = rig.listen(PointCloud2, f"{namespace}/explanation_cloud")
        self.markers = rig.listen(MarkerArray, f"{namespace}/markers")

    def of(self, header):
        """Give (labels, explanations, cloud, markers) with this header, once all have come."""
        found = [
            next((m for m in reversed(messages) if m.header == header), None)
            for messages in (self.labels, self.explanations, self.clouds)
        ]
        found.append(next((m for m in self.markers if m.markers[0].header == header), None))
        return found if all(found) else None

    def answer(self, publisher, *messages):
        """Publish until the outputs come: just after a start, some links are not yet up."""
        header = messages[0].header
        for _ in range(20):
            for message in messages:
                publisher.publish(message)
            try:
                return self.rig.wait(lambda: self.of(header), "outputs", within_s=3)
            except TimeoutError as error:
                last = error
        raise last


class Diagnostics:
    def __init__(self, rig):
        self.rig, self.reports = rig, rig.listen(DiagnosticArray, "/diagnostics")

    def wait(self, node, condition):
        """Give a node's first new status, with its values as a dict, that meets the condition."""
        self.reports.clear()

        def found():
            for status in (s for report in self.reports for s in report.status if s.name == node):
                values = {entry.key: entry.value for entry in status.values}
                if condition(status, values):
                    return status, values
            return None

        return self.rig.wait(found, f"diagnostics of {node}")


def check_frame(labels, explanations, overlay, markers):
    """The four outputs of a frame agree with each other."""
    listed = [(label.segment_id, label.class_name) for label in labels.labels]
    assert listed == [(e.segment_id, e.class_name) for e in explanations.explanations]
    assert labels.model_id == explanations.model_id
    assert [field.name for field in overlay.fields] == [
        *("x", "y", "z", "rgb", "attribution", "segment_id")
    ]
    assert len(overlay.data) == overlay.width * overlay.point_step
    decoded = decode(overlay)
    for label, explanation in zip(labels.labels, explanations.explanations, strict=True):
        own = decoded.field("segment_id") == label.segment_id
        assert own.sum() == label.point_count
        assert len(explanation.weights) == len(explanation.standard_errors) == explanation.clusters
        assert set(decoded.field("attribution")[own]) == set(explanation.weights or [0])
    clear, *texts = markers.markers
    assert clear.action == Marker.DELETEALL
    assert len({text.id for text in texts}) == len(texts)
    assert sum(text.ns != "key" for text in texts) == len(listed)


def a_scan_is_labelled_and_explained(rig, topic="/points", namespace=""):
    outputs = Outputs(rig, namespace)
    frame = outputs.answer(rig.publisher(PointCloud2, topic), cloud(scan()))
    check_frame(*frame)
    expected = label_frame(load_model(), segment(scan(), SegmenterSettings()))
    assert [label.class_name for label in frame[0].labels] == expected.class_names
    assert frame[1].budget_ms == AMPLE_MS
    assert all(explanation.samples for explanation in frame[1].explanations)


def segments_are_labelled_and_explained(rig, topic="/segments"):
    outputs = Outputs(rig)
    frame = outputs.answer(rig.publisher(PointCloud2, topic), segments())
    check_frame(*frame)
    assert [label.segment_id for label in frame[0].labels] == [7, 8, 20]
    expected = [load_model().classify(points).class_name for points in objects()]
    assert [label.class_name for label in frame[0].labels] == expected
    assert frame[1].budget_ms == AMPLE_MS
    assert {explanation.verdict for explanation in frame[1].explanations} == {"reliable"}


def a_replay_runs_by_itself(rig, frame_id="lidar"):
    outputs = Outputs(rig)

    def whole_frames():
        frames = [frame for e in outputs.explanations if (frame := outputs.of(e.header))]
        explained = [f for f in frames if any(e.samples for e in f[1].explanations)]
        return explained if len(explained) >= 3 else None

    for frame in rig.wait(whole_frames, "three explained frames"):
        check_frame(*frame)
        assert frame[0].header.frame_id == frame_id
