import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from audit_inputs import ROOT, lime3d, ruler_file, with_antenna
from PIL import Image

# In place of a user who looks and then closes the window.
LOOK = """
import sys, open3d
def look(window):
    window.poll_events()
    window.capture_screen_image(sys.argv[2] + ".png", True)
open3d.visualization.Visualizer.run = look
from lime3d_ros.cli.main import main
sys.exit(main())
"""


@pytest.fixture
def arguments(tmp_path):
    np.save(tmp_path / "post.npy", with_antenna())
    return ["view", tmp_path / "post.npy", "--model", ruler_file(tmp_path / "m.npz")]


def test_the_window_shows_the_evidence_on_top(tmp_path, arguments):
    pytest.importorskip("open3d")
    if not shutil.which("xvfb-run"):
        pytest.skip("xvfb-run is not on the PATH")
    command = ["xvfb-run", "-a", "-s", "-screen 0 1400x900x24", sys.executable, "-c", LOOK]
    subprocess.run([*command, *arguments], cwd=ROOT, check=True, timeout=120)
    red, green, _ = np.array(Image.open(tmp_path / "post.npy.png"), int).transpose(2, 0, 1)
    rows = np.nonzero(red - green > 150)[0]
    assert 0 < rows.mean() < len(red) / 3


def test_without_a_display_it_names_another_way(arguments):
    pytest.importorskip("open3d")
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    command = [sys.executable, "-m", "lime3d_ros", *arguments]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, timeout=120)
    assert (done.returncode, b"lime3d explain --out FILE.html" in done.stderr) == (2, True)


def test_without_open3d_it_names_the_extra(arguments, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "open3d", None)
    assert lime3d(*arguments) == 2
    assert "[open3d]" in capsys.readouterr().err
