"""The manual names what the audit writes and takes."""

import argparse
import re
from pathlib import Path

from audit_inputs import audit, eventful, ruler_file, write_bag

from lime3d_ros.cli import audit as command

DOCS = Path(__file__).parents[2] / "docs"


def test_every_field_that_is_written_is_documented(tmp_path):
    (tmp_path / "truth.csv").write_text("frame,segment_id,class_name\n0,0,tall")
    flags = ["--model", ruler_file(tmp_path / "a.npz"), "--truth", tmp_path / "truth.csv"]
    flags += ["--compare", ruler_file(tmp_path / "b.npz", 0.5), "--target", "tall"]
    found = audit(tmp_path / "out", write_bag(tmp_path / "bag", eventful(2)), *flags)
    written = set().union(*found.records, found.summary, *found.summary["recordings"])
    assert written <= set(re.findall(r"`(\w+)`", (DOCS / "formats.md").read_text()))


def test_every_documented_flag_exists():
    command.configure(parser := argparse.ArgumentParser())
    flag = re.compile(r"--[a-z][a-z-]+")
    others = {"--json", "--nworkers", "--nthreads"}
    documented = set(flag.findall((DOCS / "audits.md").read_text())) - others
    assert documented <= set(flag.findall(parser.format_usage())) | {"--help"}
