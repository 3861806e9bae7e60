"""The shipped model's data: Sydney's objects and scans, and simulated objects."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree
from tqdm import tqdm

from ..arrays import Array
from ..clouds.axes import to_z_up
from ..clouds.files import read_cloud
from ..clouds.segmenter import SegmenterSettings, segment
from ..clouds.simulator.samples import SHAPES, sample_box
from ..clouds.simulator.scenery import jumble
from ..model.model import UNKNOWN
from .datasets import Example, split

CLASS_NAMES = tuple(SHAPES)
_SYDNEY_CLASSES = {
    "car": ("car", "4wd", "ute", "van"),
    "large_vehicle": ("bus", "truck", "excavator"),
    "pedestrian": ("pedestrian",),
    "cyclist": ("bicycle", "biker", "cyclist", "scooter"),
    "pole": ("pillar", "pole", "post", "traffic_lights", "traffic_sign", "trunk"),
    "vegetation": ("tree", "vegetation"),
    "structure": ("building",),
    "unknown": ("bench", "ticket_machine", "trash", "umbrella"),
}
_CLASS_OF = {theirs: ours for ours, names in _SYDNEY_CLASSES.items() for theirs in names}
SIMULATED, UNLABELLED = "simulated", "unlabelled"
# How well each answer fits a segment that nobody labelled. Most are clutter or scenery, but
# many are cars and people, so those answers must not cost much.
UNLABELLED_FIT = {
    "car": 0.25,
    "large_vehicle": 0.1,
    "pedestrian": 0.25,
    "cyclist": 0.1,
    "pole": 0.6,
    "vegetation": 0.6,
    "structure": 0.6,
    "unknown": 1.0,
}
_SIMULATED_SHARES = (0.27, 0.13, 0.13, 0.11, 0.05, 0.08, 0.05, 0.18)
_SAME_POINT_M = 0.12


def sydney_examples(
    root: Path, objects: Sequence[Example], share: float, rng: np.random.Generator
) -> tuple[list[Example], list[Example]]:
    """Rename Sydney's objects, and add our segments of their scans. Give (kept, held out)."""
    named = [
        replace(example, class_name=_CLASS_OF[example.class_name])
        for example in objects
        if example.class_name in _CLASS_OF
    ]
    # Split before segmenting, so that the held-out objects do not change with the segmenter.
    kept, held_out = split(named, share, rng)
    held_groups = {example.group for example in held_out}
    for path in sorted(root.glob("scans/*.npy")):
        for example in _segments(path, named):
            (held_out if example.group in held_groups else kept).append(example)
    return kept, held_out


def _segments(path: Path, objects: Sequence[Example]) -> Iterator[Example]:
    """Give a scan's segments the class of the object that they mostly are, or none."""
    inside = [e for e in objects if e.name.endswith(f".{path.stem.partition('.')[2]}.bin")]
    if not inside:
        return
    owners = np.repeat(np.arange(len(inside)), [len(example.points) for example in inside])
    labelled = cKDTree(np.concatenate([example.points for example in inside]))
    for index, points in enumerate(
        segment(to_z_up(read_cloud(path), "z_down"), SegmenterSettings())
    ):
        gap, nearest = labelled.query(points, distance_upper_bound=_SAME_POINT_M)
        shared = np.bincount(owners[nearest[np.isfinite(gap)]], minlength=1)
        owner = inside[shared.argmax()]
        if shared.max() > 0.75 * len(points) and shared.max() > 0.4 * len(owner.points):
            yield replace(owner, points=np.array(points))
        elif shared.sum() < 0.05 * len(points):
            yield Example(np.array(points), "", f"{path.stem}/{index}", UNLABELLED)


def simulated_examples(count: int, rng: np.random.Generator) -> list[Example]:
    """Scan random objects with random sensors."""
    names = rng.choice(CLASS_NAMES, count, p=_SIMULATED_SHARES).tolist()
    return [
        Example(_simulated(name, rng), name, f"{SIMULATED}/{index}", SIMULATED)
        for index, name in enumerate(tqdm(names, "simulating", unit="object", disable=None))
    ]


def _simulated(class_name: str, rng: np.random.Generator) -> Array:
    """Keep the ground equally often in every class, so that it is no evidence for any."""
    shape = jumble if class_name == UNKNOWN and rng.random() < 0.65 else SHAPES[class_name]
    points, ground = sample_box(shape, rng)
    return np.vstack([points, ground]) if rng.random() < 0.55 else points
