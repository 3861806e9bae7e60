"""Earlier audits, interruptions and full disks."""

import os
import signal

import pytest
from audit_inputs import audit, contents, eventful, lime3d, ruler_file, start, wait_until, write_bag

from lime3d_ros.audit import run
from lime3d_ros.audit.inspection import Inspector
from lime3d_ros.audit.workspace import UNFINISHED, Workspace

FRAMES = 12
FILE_LIMIT = """
import atexit, sys
from resource import RLIMIT_FSIZE, getrlimit, setrlimit
sys.dont_write_bytecode = True
atexit.register(setrlimit, RLIMIT_FSIZE, before := getrlimit(RLIMIT_FSIZE))  # for coverage's file
setrlimit(RLIMIT_FSIZE, ({}, before[1]))
"""
EVERY_FRAME = "from lime3d_ros.audit import run; run._CHECKPOINT_S = (0, 0)"


@pytest.fixture
def inputs(tmp_path):
    return [
        write_bag(tmp_path / "bag", eventful(FRAMES)),
        "--model",
        ruler_file(tmp_path / "m.npz"),
    ]


@pytest.fixture
def inspected(monkeypatch):
    """Lists the frames that are inspected, and presses Ctrl-C at those in `.stops`."""

    class Numbers(list):
        stops = ()

    numbers, inspect = Numbers(), Inspector.__call__

    def spy(self, frame):
        if frame.number in numbers.stops:
            raise KeyboardInterrupt
        numbers.append(frame.number)
        return inspect(self, frame)

    monkeypatch.setattr(Inspector, "__call__", spy)
    monkeypatch.setattr(run, "_CHECKPOINT_S", (0, 0))
    return numbers


def interrupt(out, inspected, at, *arguments):
    inspected.stops = (at,)
    assert lime3d("audit", *arguments, "--jobs", 1, "--out", out) == 130
    inspected.stops = ()


def names(out):
    return [path.name for path in out.iterdir()]


def fill_disk(out, flags, room):
    """Run an audit whose writes fail once a file has `room` bytes."""
    process = start("audit", *flags, "--jobs", 1, "--out", out, prelude=FILE_LIMIT.format(room))
    error = process.communicate()[1]
    assert process.returncode == 2
    assert set(names(out)) <= {UNFINISHED}
    assert "is unfinished" in error
    assert "Traceback" not in error


def test_an_earlier_audit_is_replaced_only_when_asked(tmp_path, inputs, capsys):
    before = contents(audit(out := tmp_path / "out", *inputs).out)
    audit(out, *inputs, "--every", 2, status=2)
    assert "--overwrite" in capsys.readouterr().err
    assert contents(out) == before
    assert audit(out, *inputs, "--every", 2, "--overwrite").summary["frames"] == FRAMES / 2


def test_files_of_others_and_the_input_are_never_replaced(tmp_path, inputs, capsys):
    (tmp_path / "report.html").write_text("mine")
    audit(tmp_path, *inputs, "--overwrite", status=2)
    assert (tmp_path / "report.html").read_text() == "mine"
    out = audit(tmp_path / "out", *inputs).out
    audit(out, out / "overlay", "--overwrite", status=2)
    audit(inputs[0], *inputs, status=2)
    assert capsys.readouterr().err.count("would change the input") == 2


def test_two_audits_cannot_share_a_folder(tmp_path, inputs, capsys):
    with Workspace(tmp_path / "out", {}, "none").claimed([], overwrite=False):
        audit(tmp_path / "out", *inputs, status=2)
    assert "another audit is writing" in capsys.readouterr().err


@pytest.mark.parametrize("overlay", ["mcap", "sqlite3", "none"])
def test_a_twice_interrupted_audit_does_each_frame_once(tmp_path, inputs, inspected, overlay):
    flags, out = [*inputs, "--overlay", overlay, "--report-objects", 1], tmp_path / "out"
    interrupt(out, inspected, 3, *flags)
    assert names(out) == [UNFINISHED]
    interrupt(out, inspected, 8, *flags)
    audit(out, *flags)
    assert inspected == list(range(FRAMES))
    assert contents(out) == contents(audit(tmp_path / "whole", *flags).out)


def test_an_interrupted_overwrite_keeps_the_old_audit_and_resumes(tmp_path, inputs, inspected):
    old = contents(audit(out := tmp_path / "out", *inputs, "--every", 4).out)
    interrupt(out, inspected, 6, *inputs, "--overwrite")
    assert contents(out).items() > old.items()
    inspected.clear()
    assert audit(out, *inputs, "--overwrite").summary["frames"] == FRAMES
    assert inspected == list(range(6, FRAMES))


def test_only_the_same_audit_is_resumed(tmp_path, inputs, inspected, capsys):
    interrupt(out := tmp_path / "out", inspected, 3, *inputs)
    audit(out, *inputs, "--seed", 1, status=2)
    assert "with another --seed" in capsys.readouterr().err
    assert {r["seed"] for r in audit(out, *inputs, "--seed", 1, "--overwrite").records} == {1}


@pytest.mark.parametrize("name", ["objects.jsonl", "overlay/overlay_0.mcap", "checkpoint.json"])
def test_work_that_a_power_cut_shortened_is_done_again(tmp_path, inputs, inspected, name):
    interrupt(out := tmp_path / "out", inspected, 6, *inputs)
    os.truncate(out / UNFINISHED / name, 2000)
    assert contents(audit(out, *inputs).out) == contents(audit(tmp_path / "whole", *inputs).out)


@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_process_takes_its_workers_along_and_resumes(tmp_path, sent):
    flags = [write_bag(tmp_path / "bag", eventful(80)), "--model", ruler_file(tmp_path / "m.npz")]
    out = tmp_path / "out"
    process = start("audit", *flags, "--jobs", 2, "--out", out, prelude=EVERY_FRAME)
    wait_until((out / UNFINISHED / "checkpoint.json").exists)
    process.send_signal(sent)
    # The workers share these pipes, which close only when all have ended.
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == {signal.SIGKILL: -9, signal.SIGINT: 130}[sent]
    assert names(out) == [UNFINISHED]
    assert contents(audit(out, *flags).out) == contents(audit(tmp_path / "whole", *flags).out)


@pytest.mark.parametrize(
    ("overlay", "first_to_fail"),
    [
        ("mcap", "overlay/overlay_0.mcap"),
        ("sqlite3", "overlay/overlay_0.db3"),
        ("none", "objects.jsonl"),
    ],
)
def test_a_full_disk_leaves_no_result_and_resumes(tmp_path, inputs, overlay, first_to_fail):
    flags, out = [*inputs, "--overlay", overlay], tmp_path / "out"
    whole = contents(audit(tmp_path / "whole", *flags).out)
    fill_disk(out, flags, len(whole[first_to_fail]) * 9 // 10)
    assert contents(audit(out, *flags).out) == whole


def test_a_disk_that_fills_at_the_report_costs_no_frame(tmp_path, inputs, inspected):
    flags, out = [*inputs, "--overlay", "none"], tmp_path / "out"
    whole = contents(audit(tmp_path / "whole", *flags).out)
    fill_disk(out, flags, len(whole["report.html"]) - 1)
    assert (out / UNFINISHED / "report.html").exists()
    inspected.clear()
    assert contents(audit(out, *flags).out) == whole
    assert inspected == []
