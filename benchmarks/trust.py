"""How far error bars and verdicts can be trusted, and what balanced masks save, on real objects.

The converged weights of an object are those of 65,536 samples with a seed of their own.
"""

from __future__ import annotations

from dataclasses import replace

from common import print_table

# isort: split
import numpy as np
from subjects import largest_real_objects, real_frames

from lime3d_ros import load_model
from lime3d_ros.arrays import Array
from lime3d_ros.methods.designs import block_size
from lime3d_ros.methods.settings import ExplainSettings
from lime3d_ros.methods.subject import Subject

CONVERGED = 65_536
MODEL, SETTINGS = load_model(), ExplainSettings()


def converged(subjects: list[Subject], clusters: int, masks: str = "balanced") -> list[Array]:
    """Give each object's converged weights."""
    settings = replace(SETTINGS, seed=10**6, masks=masks)
    return [
        Subject(MODEL, s.prepared).explain(settings, clusters, CONVERGED).weights for s in subjects
    ]


def coverage() -> list[list[object]]:
    """Compare intervals and verdicts with the converged weights, at the counts used live."""
    objects = [points for frame in real_frames("kitti/velodyne") for points in frame]
    rows: list[list[object]] = []
    for clusters in (8, 16, 32, 64, 128):
        suited = [points for points in objects if len(points) >= 4 * clusters]
        subjects = [Subject(MODEL, points) for points in suited[:: len(suited) // 25][:25]]
        truths = converged(subjects, clusters)
        for blocks in (2, 4, 8):
            covered, correlations = [], []
            for seed in range(4):
                for subject, truth in zip(subjects, truths, strict=True):
                    settings = replace(SETTINGS, seed=seed)
                    e = subject.explain(settings, clusters, blocks * block_size(clusters))
                    covered.append(np.abs(e.weights - truth) <= 1.96 * e.standard_errors + 1e-6)
                    if e.verdict == "reliable":
                        correlations.append(np.corrcoef(e.weights, truth)[0, 1])
            agreeing = f"{np.mean(np.array(correlations) >= 0.9):.0%}" if correlations else ""
            reliable = f"{len(correlations) / len(covered):.0%}"
            rows.append([clusters, e.samples, f"{np.mean(covered):.1%}", reliable, agreeing])
    return rows


def saving() -> list[list[object]]:
    """Find how many independent masks reach the error of each number of balanced ones."""
    subjects = [Subject(MODEL, points) for points in largest_real_objects(12)]
    truths = converged(subjects, 128)

    def error(masks: str, samples: int) -> float:
        errors = [
            np.sum((s.explain(settings, 128, samples).weights - truth) ** 2) / np.sum(truth**2)
            for settings in (replace(SETTINGS, masks=masks, seed=seed) for seed in range(4))
            for s, truth in zip(subjects, truths, strict=True)
        ]
        return float(np.mean(errors))

    counts = [8192, 4096, 2048, 1024, 512, 256]
    curve = np.log([error("independent", samples) for samples in counts])
    rows: list[list[object]] = []
    for samples in (256, 512, 1024, 2048):
        ours = error("balanced", samples)
        theirs = np.exp(np.interp(np.log(ours), curve, np.log(counts)))
        rows.append([samples, f"{ours:.3f}", f"{theirs:.0f}", f"{samples / theirs:.2f}"])
    return rows


if __name__ == "__main__":
    header = ["clusters", "samples", "covered (90-99%)", "reliable", "of those, r >= 0.9 (>= 95%)"]
    print_table(header, coverage())
    print_table(["balanced", "relative squared error", "independent", "ratio (<= 0.5)"], saving())
