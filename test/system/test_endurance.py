import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "endurance.py"


@pytest.mark.parametrize(
    "trial", ["starts_and_stops", "kills", "new_publishers", "stalled_subscribers", "soak"]
)
def test_the_short_form_holds(trial):
    command = [sys.executable, SCRIPT, "--short", trial]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(f"{trial}: ")
