"""The training recipe on Sydney's 14 classes, over the four official folds.

Usage: python benchmarks/sydney.py [FLAGS OF lime3d train], such as --fields intensity
"""

from __future__ import annotations

import contextlib
import io
import sys
import tempfile

import common

from lime3d_ros.cli.main import main as lime3d


def weighted_f1(fold: int) -> float:
    """Train on the other folds, and read the score on this one."""
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()) as out:
        data = [str(common.data("sydney")), "--test-fold", str(fold), "--points", "256"]
        if status := lime3d(["train", *data, "--out", f"{folder}/model.npz", *sys.argv[1:]]):
            sys.exit(status)
    return float(out.getvalue().partition("weighted F1")[2].split()[0])


def main() -> None:
    """Print each fold's score and their mean."""
    scores = [weighted_f1(fold) for fold in range(4)]
    row = ["weighted F1", *(f"{score:.3f}" for score in [*scores, sum(scores) / 4]), 0.82]
    common.print_table(["", *(f"fold {fold}" for fold in range(4)), "mean", "target"], [row])


if __name__ == "__main__":
    main()
