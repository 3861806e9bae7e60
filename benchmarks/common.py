"""What the benchmarks share. Import it first: it caps the threads."""

from __future__ import annotations

import os
import platform
import re
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from lime3d_ros.threads import cap_threads

cap_threads()

DATA = Path(os.environ.get("LIME3D_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))


def data(folder: str) -> Path:
    """Give a folder of real data, or exit saying where it was expected."""
    if not (DATA / folder).exists():
        sys.exit(f"This benchmark needs {DATA / folder}; see docs/development.md.")
    return DATA / folder


def median_s(run: Callable[[], object], repeats: int = 5) -> float:
    """Give the median wall time of `repeats` calls, after one that is not timed."""
    run()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        run()
        times.append(time.perf_counter() - started)
    return sorted(times)[repeats // 2]


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print aligned columns under a line that names the machine."""
    import numpy as np

    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = names[0] if names else platform.machine()
    print(f"\n{processor}, Python {platform.python_version()}, numpy {np.__version__}")
    cells = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip(), flush=True)
