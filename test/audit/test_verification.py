"""`--verify`, on bags of the planner's results. A system test covers the live recorder."""

import json
import time

import numpy as np
import pytest
from audit_inputs import column, eventful, lime3d, ruler, ruler_file
from bag_samples import storage_file

from lime3d_ros.clouds.bags import BagWriter
from lime3d_ros.clouds.bags.messages import build, cloud_message, header
from lime3d_ros.clouds.pointcloud2 import pack
from lime3d_ros.clouds.segments import Segments
from lime3d_ros.methods.settings import ExplainSettings
from lime3d_ros.pipeline.labelling import label_frame
from lime3d_ros.pipeline.planner import Planner
from lime3d_ros.pipeline.priority import SelectionSettings
from lime3d_ros.pipeline.records import jsonable, object_record

TYPES = {"weights": "f4", "standard_errors": "f4", "centres": "f8"}
NOT_EXPLAINED = (
    dict.fromkeys(("method", "score", "target", "options", "details"), "")
    | dict.fromkeys(("clusters", "seed", "intercept", "r2"), 0)
    | dict.fromkeys(TYPES, ())
)


def explanation_message(record):
    fields = NOT_EXPLAINED | record
    fields |= {name: np.array(fields[name], dtype).ravel() for name, dtype in TYPES.items()}
    fields |= {name: json.dumps(jsonable(fields[name])) for name in ("options", "details")}
    return build("lime3d_ros/Explanation", **fields)


def live_messages(count=3, **settings):
    """Give each frame's Classified and Explanations. All frames share a stamp."""
    model, frames = ruler(), []
    planner = Planner(model, ExplainSettings(**settings))
    planner.warm_up(1)
    for number, objects in enumerate(eventful(count), 2**40):
        frame = label_frame(model, Segments.join([*objects, column(1, count=1)]))
        outcomes = planner.explain(frame, SelectionSettings(), 60_000, time.monotonic())
        records = [object_record(frame, *numbered) for numbered in enumerate(outcomes)]
        common = (header(5, "lidar"), model.model_id, number, "z_up")
        boxes = np.column_stack([frame.boxes.centres, frame.boxes.sizes, frame.boxes.yaws])
        labels = (frame.segments.ids, frame.class_names, frame.probabilities)
        cloud = cloud_message(pack(frame.segments.points), 5, "lidar")
        geometry = (frame.segments.counts.astype("u4"), boxes.ravel(), cloud)
        explanations = list(map(explanation_message, records))
        frames.append(
            [
                build("lime3d_ros/Classified", *common, *labels, *geometry),
                build("lime3d_ros/Explanations", *common, 50, 1, explanations),
            ]
        )
    return frames


@pytest.fixture
def verify(tmp_path, capsys):
    def run(frames, *flags, cut=0):
        if not (tmp_path / "bag").exists():
            with BagWriter(tmp_path / "bag") as bag:
                for message in (message for messages in frames for message in messages):
                    bag.write("/" + message.__msgtype__.split("/")[-1].lower(), message, 1)
            file = storage_file(bag.path)
            file.write_bytes(file.read_bytes()[: -cut or None])
        model = ruler_file(tmp_path / "m.npz")
        status = lime3d("audit", tmp_path / "bag", "--verify", "--model", model, *flags)
        return status, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize("method", ["lime", "kernel_shap", "occlusion", "saliency"])
def test_an_untouched_recording_verifies_in_any_order(verify, method):
    frames = live_messages(method=method, seed=3)
    frames[1].reverse()
    status, printed = verify([frames[0][:1], frames[2], frames[1], frames[0][1:]])
    assert (status, printed) == (0, "Computed 9 explanations of 3 frames again: 0 differ.\n")


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("weights", lambda weights: weights * np.float32(1.01), "weights moved by up to"),
        ("weights", lambda weights: weights * np.nan, "weights moved"),
        ("weights", lambda weights: weights[1:], "there were"),
        ("class_name", lambda _: "short", "class_name was short, and is now tall"),
        ("verdict", lambda _: "great", "verdict was great"),
        ("segment_id", lambda _: 77, "no such segment"),
        ("segment_id", lambda _: 3, "now too_few_points"),
        ("options", lambda _: "[1]", "not valid"),
        ("samples", lambda _: 2**31, "not valid"),
        ("target", lambda _: "cat", "no class 'cat'"),
    ],
)
def test_a_changed_explanation_is_reported(verify, name, change, words):
    frames = live_messages(1)
    explanation = frames[0][1].explanations[1]
    setattr(explanation, name, change(getattr(explanation, name)))
    status, printed = verify(frames)
    assert status == 1
    assert words in printed
    assert "1 differ" in printed


def test_the_result_is_written_on_request_and_not_overwritten(tmp_path, verify):
    frames = live_messages()
    del frames[0][0]
    status, printed = verify(frames, "--out", tmp_path / "out", "--jobs", 2)
    assert status == 0
    assert "was not recorded: 1" in printed
    result = json.loads((tmp_path / "out/verification.json").read_text())
    assert result.items() >= {"frames": 2, "different": 0, "unpaired_frames": 1}.items()
    assert verify(frames, "--out", tmp_path / "out")[0] == 2


def test_damage_makes_it_incomplete(verify):
    frames = live_messages()
    frames[0][0].point_counts[0] += 1
    status, printed = verify(frames, cut=100)
    assert status == 3
    assert "of 2 frames" in printed
    assert "inconsistent" in printed


def test_a_recording_does_not_choose_the_folder_that_is_read(tmp_path, verify):
    for name in ("short", "tall"):
        (tmp_path / "examples" / name).mkdir(parents=True)
        np.save(tmp_path / "examples" / name / "0.npy", column(1.5))
    frames = live_messages(1, method="exemplar", library=str(tmp_path / "examples"))
    status, printed = verify(frames)
    assert (status, "name them with --library" in printed) == (2, True)
    assert verify(frames, "--library", (tmp_path / "examples").rename(tmp_path / "moved"))[0] == 0


def test_what_cannot_be_verified_does_not_pass(tmp_path, verify):
    frames = live_messages(1)
    assert "name that one" in verify(frames, "--model", ruler_file(tmp_path / "other.npz", 3))[1]
    assert "a whole bag" in verify(frames, "--every", 2)[1]


def test_a_bag_without_explanations_does_not_pass(verify):
    status, printed = verify([live_messages(1)[0][:1]])
    assert (status, "record:=DIR" in printed) == (2, True)


def test_a_bag_of_unexplained_objects_does_not_pass(verify):
    frames = live_messages(1)
    del frames[0][1].explanations[:3]
    status, printed = verify(frames)
    assert (status, "no explanation to check" in printed) == (2, True)
