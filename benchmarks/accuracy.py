"""The shipped model on objects and scans that it was not trained on.

Usage: python benchmarks/accuracy.py [MODEL]
"""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator, Sequence

import common
import numpy as np

from lime3d_ros import Model, load_model, read_cloud
from lime3d_ros.arrays import Array
from lime3d_ros.audit.truth.boxes import TrueBoxes
from lime3d_ros.audit.truth.labels import GroundTruth
from lime3d_ros.clouds.segmenter import SegmenterSettings, segment
from lime3d_ros.clouds.simulator.lidar import yaw_matrix
from lime3d_ros.clouds.simulator.samples import SHAPES, sample_box
from lime3d_ros.pipeline.labelling import label_frame
from lime3d_ros.training import street
from lime3d_ros.training.augmentation import on_beams, with_ground
from lime3d_ros.training.datasets import read_dataset
from lime3d_ros.training.scoring import calibration_error

ROAD_USERS = ("car", "large_vehicle", "pedestrian", "cyclist")
KITTI_CLASSES = "Truck=large_vehicle,Misc=unknown"
CAMERA_HALF_ANGLE = np.radians(40)  # KITTI labels only what its camera sees
HELD_OUT_SHARE, SPLIT_SEED = 0.15, 0  # as in the model card's command
MIN_POINTS = 50
Labelled = tuple[str, Array]


def kitti_scans() -> Iterator[tuple[Array, TrueBoxes]]:
    """Give each scan with its labelled boxes."""
    root = common.data("kitti")
    truth = GroundTruth(root / "label_2", street.CLASS_NAMES, KITTI_CLASSES)
    for path in sorted(root.glob("velodyne/*.bin")):
        yield read_cloud(path), truth.at(0, 0, path)


def crops(scan: Array, boxes: TrueBoxes) -> Iterator[Labelled]:
    """Cut out each box."""
    for name, row in zip(boxes.class_names, boxes.rows, strict=True):
        local = (scan - row[:3]) @ yaw_matrix(row[6])
        yield name, scan[(np.abs(local) <= row[3:6] / 2).all(axis=1)]


def object_sets() -> dict[str, list[Labelled]]:
    """Collect labelled objects, as they are and as sparser sensors would see them."""
    rng, root = np.random.default_rng(SPLIT_SEED), common.data("sydney")
    held_out = street.sydney_examples(root, read_dataset(root), HELD_OUT_SHARE, rng)[1]
    sydney = [(example.class_name, example.points) for example in held_out]
    kitti = [crop for scan, boxes in kitti_scans() for crop in crops(scan, boxes)]
    rng = np.random.default_rng(1)
    sets = {"KITTI boxes": kitti, "Sydney, held out": sydney}
    for title, objects in list(sets.items()):
        for beams, spacing in ((32, 1.33), (16, 2.0)):
            sets[f"{title}, as {beams} beams, 5 draws"] = [
                (name, points[on_beams(points, spacing, rng)]) for name, points in objects * 5
            ]
    sets["Sydney, held out, with ground, 5 draws"] = [
        (name, with_ground(points, points[:, 2].min() - 0.1, rng)) for name, points in sydney * 5
    ]
    sets["Simulated boxes, 16 to 128 beams"] = [
        (name, np.vstack(sample_box(SHAPES[name], rng, MIN_POINTS))) for name in ROAD_USERS * 250
    ]
    least = SegmenterSettings().min_points
    return {title: [one for one in found if len(one[1]) >= least] for title, found in sets.items()}


def share(right: Sequence[bool]) -> str:
    """Write a count of successes."""
    return f"{sum(right)}/{len(right)}" if right else "-"


def print_objects(model: Model, sets: dict[str, list[Labelled]]) -> None:
    """Print the accuracy on road users; `unknown` is wrong."""
    rows = []
    for title, objects in sets.items():
        results = [
            (name, model.classify(points).class_name == name)
            for name, points in objects
            if name in ROAD_USERS and len(points) >= MIN_POINTS
        ]
        by_class = [share([right for name, right in results if name == one]) for one in ROAD_USERS]
        rows.append([title, *by_class, f"{np.mean([right for _, right in results]):.1%}", "92%"])
    common.print_table([f"{MIN_POINTS} points or more", *ROAD_USERS, "right", "target"], rows)


def print_calibration(model: Model, sets: dict[str, list[Labelled]]) -> None:
    """Compare the likeliest class's probability with how often it is right, for all classes."""
    rows = []
    for title, objects in sets.items():
        probabilities = np.array([model.classify(points).probabilities for _, points in objects])
        right = probabilities.argmax(axis=1) == [model.class_index(name) for name, _ in objects]
        stated = probabilities.max(axis=1)
        figures = stated.mean(), right.mean(), calibration_error(stated, right)
        rows.append([title, len(objects), *(f"{figure:.3f}" for figure in figures)])
    common.print_table(
        ["any segment size", "count", "probability", "right", "calibration error"], rows
    )


def print_raw_scans(model: Model) -> None:
    """Print recall and false alarms from raw scan to label."""
    scans, rows = list(kitti_scans()), []
    objects, alarms, in_view = [], [], 0
    for scan, boxes in scans:
        frame = label_frame(model, segment(scan, SegmenterSettings()))
        numbered = TrueBoxes(list(map(str, range(len(boxes.rows)))), boxes.rows)
        box_of = numbered.classes_of(frame.segments, "z_up")
        x, y, _ = frame.boxes.centres.T
        seen = np.abs(np.arctan2(y, x)) < CAMERA_HALF_ANGLE
        in_view += seen.sum()
        labels = list(zip(box_of, frame.class_names, frame.probabilities, seen, strict=True))
        for index, (true, points) in enumerate(crops(scan, boxes)):
            if true in ROAD_USERS:
                found = [p for box, name, p, _ in labels if (box, name) == (str(index), true)]
                objects.append((len(points), max(found, default=-1)))
        alarms += [p for box, name, p, seen in labels if seen and not box and name in ROAD_USERS]
    for least in (0, 0.5, 0.7, 0.9):
        recalls = [share([p >= least for n, p in objects if n >= size]) for size in (MIN_POINTS, 0)]
        per_frame = sum(p >= least for p in alarms) / len(scans)
        rows.append([least, *recalls, f"{per_frame:.1f} of {in_view / len(scans):.1f} segments"])
    header = ["KITTI scans, from probability", f"recall, {MIN_POINTS}+ points", "recall, all"]
    common.print_table([*header, "false alarms per frame"], rows)


def print_sensors(model: Model) -> None:
    """Count the labels in unlabelled scans of other sensors."""
    rows = []
    for path in sorted(common.data("sensors").glob("*.pcd")):
        frame = label_frame(model, segment(read_cloud(path), SegmenterSettings()))
        counts = Counter(frame.class_names)
        rows.append([path.stem.partition("_")[0], *(counts[name] for name in model.class_names)])
    common.print_table(["sensor", *model.class_names], rows)


def main() -> None:
    """Print every table."""
    model, sets = load_model(*sys.argv[1:2]), object_sets()
    print_objects(model, sets)
    print_calibration(model, sets)
    print_raw_scans(model)
    print_sensors(model)


if __name__ == "__main__":
    main()
