"""Plot explanation error against the planner's budget, on real street frames.

An object's error is 1 - r, where r correlates its attributions, point by point, with those at its
default clusters and 16,384 samples. An object that was not explained has error 1.
"""

from __future__ import annotations

import argparse
import time
from pathlib import Path

from common import print_table

# isort: split
import numpy as np
from matplotlib.figure import Figure
from subjects import real_frames

from lime3d_ros import explain, load_model
from lime3d_ros.methods.settings import ExplainSettings
from lime3d_ros.pipeline.labelling import label_frame
from lime3d_ros.pipeline.planner import Planner
from lime3d_ros.pipeline.priority import SelectionSettings

BUDGETS_MS = (5, 10, 15, 20, 30, 40, 50, 75, 100, 150, 200, 400)


def measure() -> np.ndarray:
    """Give each budget's mean error and reliable share: of recognised objects, then of all."""
    model = load_model()
    frames = [label_frame(model, segments) for segments in real_frames()[::3]]
    truths = [explain(model, p, samples=16_384, seed=1) for f in frames for p in f.segments]
    known = np.array([name != "unknown" for frame in frames for name in frame.class_names])
    planner, rows = Planner(model, ExplainSettings()), []
    planner.warm_up(max(BUDGETS_MS))
    for budget_ms in (max(BUDGETS_MS), *BUDGETS_MS):
        found = []
        for frame in frames:
            found += planner.explain(frame, SelectionSettings(), budget_ms, time.monotonic())
            planner.published()
        errors = np.array(
            [
                1 - np.corrcoef(o.explanation.point_attributions, truth.point_attributions)[0, 1]
                if o.explanation
                else 1
                for o, truth in zip(found, truths, strict=True)
            ]
        )
        reliable = np.array([outcome.verdict == "reliable" for outcome in found])
        rows.append([errors[known].mean(), reliable[known].mean(), errors.mean(), reliable.mean()])
    return np.array(rows[1:])


def plot(rows: np.ndarray, path: Path) -> None:
    """Draw the error beside the share that is reliable."""
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    titles = ("Error against the finest explanation (1 - r)", "Share with a reliable explanation")
    for column, axes in enumerate(figure.subplots(1, 2)):
        axes.plot(BUDGETS_MS, rows[:, column], "o-", color="#c8321e", label="recognised objects")
        axes.plot(BUDGETS_MS, rows[:, column + 2], "o--", color="#555", label="all segments", ms=3)
        axes.set(xscale="log", xlabel="planning time per frame (ms)", ylim=(-0.03, 1.03))
        axes.set_title(titles[column], fontsize=11)
        ticks = (5, 10, 20, 50, 100, 200, 400)
        axes.set_xticks(ticks, labels=map(str, ticks))
        axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("docs/budget.png"))
    out, measured = parser.parse_args().out, measure()
    plot(measured, out)
    table = [[ms, *row] for ms, row in zip(BUDGETS_MS, measured.round(2).tolist(), strict=True)]
    print_table(["ms", "error, recognised", "reliable", "error, all", "reliable"], table)
