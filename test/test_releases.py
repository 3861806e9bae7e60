"""What a release stored still opens, whole.

Each folder of `releases/` was written by that release, and never changes: a small model, and what
its nodes recorded while they explained one simulated car by each method.
"""

import json
from pathlib import Path

import pytest

from lime3d_ros.cli.main import main


@pytest.mark.parametrize("release", ["0.1.0"])
def test_a_recording_is_computed_again_with_its_model(release, tmp_path):
    folder = Path(__file__).with_name("releases") / release
    flags = ["--verify", "--model", folder / "model.npz", "--out", tmp_path]
    assert main(["audit", *map(str, [folder / "recording", *flags])]) == 0
    result = json.loads((tmp_path / "verification.json").read_text())
    assert (result["explanations"], result["different"], result["complete"]) == (8, 0, True)
