import shutil
import sys

import numpy as np
import pytest
from audit_inputs import (
    PERIOD_NS,
    START_NS,
    audit,
    column,
    contents,
    eventful,
    lime3d,
    results,
    ruler,
    ruler_file,
    segments_message,
    start,
    write_bag,
)
from bag_samples import storage_file
from rosbags.highlevel import AnyReader

from lime3d_ros import explain
from lime3d_ros.clouds.bags import BagWriter
from lime3d_ros.clouds.bags.messages import cloud_message
from lime3d_ros.clouds.pointcloud2 import decode, pack
from lime3d_ros.methods.registry import METHODS


@pytest.fixture
def bag(tmp_path):
    return write_bag(tmp_path / "bag", eventful())


@pytest.fixture
def run(tmp_path):
    model = ruler_file(tmp_path / "ruler.npz")
    return lambda *more, out="out", **kw: audit(tmp_path / out, "--model", model, *more, **kw)


def test_an_audit_writes_its_four_results(bag, run, capsys):
    found = run(bag)
    names = {path.name for path in found.out.iterdir()}
    assert names == {"report.html", "summary.json", "objects.jsonl", "overlay"}
    wanted = {"version": 1, "complete": True, "frames": 4, "objects": 12, "tracks": 3}
    assert found.summary.items() >= (wanted | {"model_id": ruler().model_id}).items()
    assert found.summary["settings"]["kernel_width"] == 0.25
    assert [(r["stamp_ns"], r["segment_id"]) for r in found.records] == [
        (START_NS + frame * PERIOD_NS, segment) for frame in range(4) for segment in range(3)
    ]
    printed = capsys.readouterr()
    assert "/segments: each cloud is read as segments" in printed.err
    assert f"Report: {found.out / 'report.html'}" in printed.out


def test_each_planted_fault_is_found_and_the_sound_object_has_none(bag, run):
    sound, antenna, wavering = run(bag).records[3:6]
    assert sound["findings"] == []
    assert (antenna["findings"], antenna["class_after_removal"]) == (["fragile"], "short")
    assert antenna["removal_share"] == pytest.approx(4 / 204, abs=1e-4)
    assert {"label_change", "low_confidence"} <= set(wavering["findings"])
    assert (wavering["class_before"], wavering["class_name"]) == ("short", "tall")


def test_thresholds_decide_what_is_a_finding(bag, run):
    findings = run(bag, "--small-part", 0.01, "--low-confidence", 0.5).summary["findings"]
    assert (findings["fragile"], findings["low_confidence"]) == (0, 0)


def test_evidence_on_ground_that_was_left_on_an_object(tmp_path):
    skirt = np.linspace([5.8, 0, -1.5], [8, 0.1, -1.48], 60).astype("f4")
    bag = write_bag(tmp_path / "bag", [[np.vstack([column(1), skirt]), column(1, (5, 5))]])
    model = ruler_file(tmp_path / "long.npz", 1.5, ("compact", "long"), axis=0)
    stretched, clean = audit(tmp_path / "out", bag, "--model", model).records
    assert (stretched["class_name"], clean["ground_share"]) == ("long", 0)
    assert stretched["ground_share"] > 0.6
    assert "ground" in stretched["findings"]


def test_a_record_holds_all_that_computes_it_again(bag, run):
    record = run(bag, "--seed", 7, "--kernel-width", 0.5).records[1]
    names = ("method", "score", "target", "clusters", "samples", "seed")
    again = explain(ruler(), eventful()[0][1], **{n: record[n] for n in names}, **record["options"])
    np.testing.assert_allclose(record["weights"], again.weights, atol=1e-4)


def test_two_runs_and_two_processes_give_the_same_files(bag, run):
    first = contents(run(bag, out="first").out)
    assert contents(run(bag, out="second").out) == first
    assert contents(run(bag, "--jobs", 2, out="parallel").out) == first


@pytest.mark.parametrize("method", METHODS)
def test_every_method_works(tmp_path, method):
    bag = write_bag(tmp_path / "bag", [[column(3, count=60), column(1, (5, 5), 1)]])
    (tmp_path / "truth.csv").write_text("frame,segment_id,class_name\n0,0,car\n0,1,car")
    found = audit(tmp_path / "out", bag, "--method", method, "--truth", tmp_path / "truth.csv")
    post, speck = found.records
    assert (post["method"], post["true_class"]) == (method, "car")
    assert len(post["weights"]) == post["clusters"] > 1
    assert (speck["verdict"], speck["samples"]) == ("too_few_points", 0)


def test_a_wrong_label_is_explained_for_both_classes(tmp_path, bag, run):
    truth = tmp_path / "truth.csv"
    truth.write_text(
        "stamp_ns,class_name,x,y,z,length,width,height,yaw\n"
        f"{START_NS},short,5,0,-1,1,1,1,0\n{START_NS},short,5,5,-1,1,1,1,0\n"
    )
    found = run(bag, "--truth", truth)
    right, wrong, unlabelled = found.records[:3]
    assert ("wrong" in right["findings"], "true_class" in unlabelled) == (False, False)
    assert wrong["findings"][0] == "wrong"
    assert (wrong["target"], wrong["truth_explanation"]["target"]) == ("tall", "short")
    opposite = -np.array(wrong["truth_explanation"]["weights"])
    np.testing.assert_allclose(wrong["weights"], opposite, atol=1e-3)
    assert found.summary["confusion"] == {"short": {"short": 1, "tall": 1}}
    record = run(bag, "--truth", truth, "--target", "short", out="targeted").records[1]
    assert (record["target"], record["label_explanation"]["target"]) == ("short", "tall")


def test_truth_that_matches_no_frame_is_pointed_out(tmp_path, bag, run, capsys):
    (tmp_path / "truth.csv").write_text("stamp_ns,segment_id,class_name\n5,0,tall")
    run(bag, "--truth", tmp_path / "truth.csv", "--max-wrong-share", 0.5, status=1)
    printed = capsys.readouterr().out
    assert "FAILED, measured nothing" in printed
    assert "is that of an audited frame" in printed


def test_compare_explains_where_two_models_disagree(tmp_path, bag, run):
    found = run(bag, "--compare", ruler_file(tmp_path / "other.npz", 0.5), "--end-s", 0.05)
    differing, agreeing = found.records[:2]
    assert (differing["class_name"], differing["other_class"]) == ("short", "tall")
    assert differing["other_explanation"]["target"] == "tall"
    assert ("other_explanation" in agreeing, agreeing["other_class"]) == (False, "tall")
    assert found.summary["shares"]["disagreement"] == 2 / 3
    assert found.summary["other_model"]["model_id"] == ruler(0.5).model_id


@pytest.mark.parametrize(
    ("gate", "limit", "status"),
    [("--max-label-change-share", 0.3, 1), ("--max-label-change-share", 0.4, 0)],
)
def test_gates_set_the_exit_status(bag, run, gate, limit, status):
    summary = run(bag, gate, limit, "--min-reliable-share", 0.1, status=status).summary
    assert [gate["passed"] for gate in summary["gates"]] == [not status, True]
    assert summary["gates"][0]["measured"] == 1 / 3


def test_a_time_range_and_every_nth_frame(tmp_path, run):
    bag = write_bag(tmp_path / "long", [[column(1)]] * 12)
    found = run(bag, "--start-s", 0.2, "--end-s", 0.9, "--every", 3)
    assert [record["frame"] for record in found.records] == [2, 5, 8]


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_the_overlay_is_what_rviz_needs(bag, run, storage):
    found = run(bag, "--overlay", storage)
    with AnyReader([found.out / "overlay"]) as reader:
        read = [(c.topic, at, reader.deserialize(d, c.msgtype)) for c, at, d in reader.messages()]
    assert sorted((at, topic) for topic, at, _ in read) == [
        (START_NS + n * PERIOD_NS, topic)
        for n in range(4)
        for topic in ("/explanation_cloud", "/markers")
    ]
    first = {topic: message for topic, at, message in read if at == START_NS}
    cloud, markers = decode(first["/explanation_cloud"]), first["/markers"].markers
    assert list(cloud.columns) == ["x", "y", "z", "rgb", "attribution", "segment_id"]
    assert cloud.points[cloud.field("attribution").argmax(), 2] > 1.4  # the antenna
    assert markers[0].action == 3
    assert any(marker.text.startswith("tall 0.99") for marker in markers)


def test_no_overlay(bag, run):
    assert not (run(bag, "--overlay", "none").out / "overlay").exists()


def test_a_burst_of_single_objects_is_one_frame(tmp_path, run):
    with BagWriter(tmp_path / "bag") as bag:
        for number, objects in enumerate(eventful(2)):
            for index, points in enumerate(objects):
                stamp_ns = START_NS + number * PERIOD_NS + index * 10**6
                bag.write("/object", cloud_message(pack(points), stamp_ns, "lidar"), stamp_ns)
    summary = run(bag.path).summary
    assert (summary["frames"], summary["objects"]) == (2, 6)
    assert summary["recordings"][0]["input"] == "object"


def labelled(points, label, stamp_ns):
    packed = pack(points, {"label": np.full(len(points), label, "i4")})
    return cloud_message(packed, stamp_ns, "lidar")


def write_bursts(path, bursts):
    with BagWriter(path) as bag:
        for number, burst in enumerate(bursts):
            for message in burst:
                bag.write("/object", message, START_NS + number * PERIOD_NS)
    return path


def places(found):
    return [(record["frame"], record["segment_id"]) for record in found.records]


def test_a_burst_with_one_id_in_each_cloud_is_one_frame_with_those_ids(tmp_path, run):
    short, tall = column(1), column(3)
    parts = [(short, 1), (short[:0], 9), (tall, 2), (tall, -1), (short, 3), (short, 3)]
    bursts = [[labelled(*part, stamp_ns) for part in parts] for stamp_ns in (10**9, 2 * 10**9)]
    whole_frames = [segments_message([short, tall], 2 * 10**9)] * 2  # apart, whatever their stamps
    truth = tmp_path / "truth.csv"
    truth.write_text(f"stamp_ns,segment_id,class_name\n{10**9},1,short\n{10**9},2,tall\n")
    found = run(write_bursts(tmp_path / "bag", [*bursts, whole_frames]), "--truth", truth)
    assert places(found)[:8] == [(frame, label) for frame in (0, 1) for label in (1, 2, 3, 3)]
    assert (found.summary["frames"], found.summary["objects"]) == (4, 12)
    assert (found.summary["with_truth"], found.summary["findings"]["wrong"]) == (2, 0)


@pytest.mark.parametrize(("stamp_ns", "count"), [(0, 2), (START_NS, 14)])
def test_pauses_part_the_frames_whose_stamp_stands_still(tmp_path, run, stamp_ns, count):
    burst = [labelled(column(1), label, stamp_ns) for label in (4, 5)]
    found = run(write_bursts(tmp_path / "bag", [burst] * count))
    assert places(found) == [(frame, label) for frame in range(count) for label in (4, 5)]


def test_a_slow_burst_is_one_frame(tmp_path, run):
    parts = [[labelled(column(1), label, START_NS)] for label in range(5)]
    assert places(run(write_bursts(tmp_path / "bag", parts))) == [(0, n) for n in range(5)]


def test_a_damaged_cloud_costs_its_burst_only_itself(tmp_path, run):
    bursts = [[labelled(column(1), label, n * 10**9) for label in (4, 5, 6)] for n in (1, 2)]
    bursts[0][1].width += 1
    found = run(write_bursts(tmp_path / "bag", bursts), status=3)
    assert places(found) == [(0, 4), (0, 6), (1, 4), (1, 5), (1, 6)]
    assert found.summary["problems"][0].startswith("An object of frame 0 is lost")


def test_frames_without_objects_count(tmp_path, run):
    summary = run(write_bag(tmp_path / "bag", [[], [column(1)], []])).summary
    assert (summary["frames"], summary["objects"], summary["complete"]) == (3, 1, True)


def test_a_cut_bag_is_audited_as_far_as_it_goes(bag, run, capsys):
    file = storage_file(bag)
    file.write_bytes(file.read_bytes()[:-16_000])
    before = contents(bag)
    summary = run(bag, status=3).summary
    assert (summary["complete"], summary["frames"]) == (False, 2)
    assert "2 of the 4 messages" in capsys.readouterr().err
    assert contents(bag) == before


def test_an_undecodable_cloud_costs_only_its_frame(tmp_path, run):
    with BagWriter(tmp_path / "bag") as bag:
        for number in range(3):
            message = segments_message([column(1)], number * PERIOD_NS)
            message.data = message.data[: None if number else -5]
            bag.write("/segments", message, number * PERIOD_NS)
    summary = run(bag.path, status=3).summary
    assert (summary["frames"], summary["recordings"][0]["unreadable_frames"]) == (2, 1)
    assert summary["problems"][0].startswith("Frame 0 is lost")


def test_a_fleet_goes_on_past_an_unusable_bag(tmp_path, bag, run):
    (tmp_path / "empty.mcap").touch()
    found = run(bag, tmp_path / "empty.mcap", shutil.copytree(bag, tmp_path / "copy"), status=3)
    assert [each["frames"] for each in found.summary["recordings"]] == [4, 0, 4]
    assert found.summary["tracks"] == 6
    with AnyReader([found.out / "overlay"]) as reader:
        assert len({at for _, at, _ in reader.messages()}) == 8


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--topic", "/other"], "there is no topic /other"),
        (["--id-field", "ring"], "no field 'ring'"),
        (["--start-s", 60], "count seconds from the first cloud"),
        (["--start-s", 2, "--end-s", 1], "must be later"),
        (["--target", "cat"], "no class 'cat'"),
        (["--method", "exemplar"], "no examples of 'short'"),
        (["--truth", "a", "--truth", "b"], "once for each"),
        (["--truth", "missing.csv"], "no such file"),
        (["missing.mcap"], "no such file"),
    ],
)
def test_bad_usage_is_named_and_leaves_nothing(tmp_path, bag, run, capsys, flags, words):
    run(bag, *flags, status=2)
    assert words in capsys.readouterr().err
    assert not contents(tmp_path / "out")


def test_out_is_required(bag, capsys):
    assert lime3d("audit", bag) == 2
    assert "--out DIR" in capsys.readouterr().err


def test_names_cannot_steer_the_terminal_or_the_printed_command(tmp_path, run, capsys):
    name = "a\x1b[2J\nb"
    run(write_bag(tmp_path / "bag", eventful(1), "/" + name, name), out="my out; ls")
    printed = "".join(capsys.readouterr())
    assert "\x1b" not in printed
    assert printed.count("a\\x1b[2J\\nb") == 2
    assert f"ros2 bag play '{tmp_path}/my out; ls/overlay'" in printed


def test_an_audit_needs_no_optional_library(tmp_path, bag):
    absent = ("torch", "open3d", "rclpy", "sklearn", "distributed", "matplotlib")
    prelude = f"import sys; sys.modules.update(dict.fromkeys({absent}))"
    process = start("audit", bag, "--out", tmp_path / "out", prelude=prelude)
    assert process.communicate()[1].count("\n") == 1
    assert (process.returncode, results(tmp_path / "out").summary["objects"]) == (0, 12)


@pytest.mark.parametrize(
    ("name", "kind", "frames"),
    [("ouster-ros1-profile.mcap", "scan", 2), ("one-segment-ros1.bag", "object", 1)],
)
def test_real_bags(tmp_path, data, name, kind, frames):
    summary = audit(tmp_path, data / "bags" / name).summary
    assert (summary["recordings"][0]["input"], summary["frames"]) == (kind, frames)
    assert summary["objects"] >= frames


def test_a_real_bag_of_packets_is_refused_with_the_fix(tmp_path, data, capsys):
    audit(tmp_path, next((data / "bags/packets-only").iterdir()), status=2)
    assert "through the sensor's driver" in capsys.readouterr().err


def test_kitti_with_its_labels(tmp_path, data):
    truth = ["--truth", data / "kitti/label_2", "--truth-classes", "Truck=large_vehicle,Misc="]
    found = audit(tmp_path, data / "kitti/velodyne", *truth, "--end-s", 0.35, "--overlay", "none")
    labelled = {(r["file"], r["true_class"]) for r in found.records if "true_class" in r}
    assert {("000000.bin", "pedestrian"), ("000003.bin", "car")} <= labelled
    assert found.summary["followed"] == 0  # these scans are no sequence
    assert found.summary["notes"] == []


def test_a_terminal_gets_a_progress_bar(bag, run, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    run(bag)
    assert "4/4" in capsys.readouterr().err
