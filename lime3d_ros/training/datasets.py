"""Labelled objects: a folder of cloud files per class, or the Sydney Urban Objects layout."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..clouds.axes import to_z_up
from ..clouds.files import cloud_files, load_cloud
from ..errors import CloudError
from ..model.preprocessing import Preprocessing

_SYDNEY_RECORD = np.dtype(
    [("t", "<i8"), ("intensity", "u1"), ("id", "u1")]
    + [(name, "<f4") for name in ("x", "y", "z", "azimuth", "range")]
    + [("pid", "<i4")]
)


@dataclass(frozen=True)
class Example:
    """One view of an object: z-up `points` (N, 3 + fields).

    Views of one object share a `group`. `fold` is its official Sydney fold, if it has one.
    `class_name` is empty for a segment that nobody labelled.
    """

    points: Array
    class_name: str
    group: str
    name: str = ""
    fold: int | None = None


def is_sydney(root: Path) -> bool:
    """Recognise the Sydney layout."""
    return (root / "objects").is_dir() and (root / "folds").is_dir()


def read_dataset(root: Path, fields: Sequence[str] = ()) -> list[Example]:
    """Read either layout."""
    examples = _read_sydney(root, fields) if is_sydney(root) else _read_folders(root, fields)
    if not examples:
        raise CloudError(f"{root}: found no cloud files in subfolders; expected one per class")
    return examples


def _read_folders(root: Path, fields: Sequence[str]) -> list[Example]:
    """Views of an object share a subfolder, or the part of their name before `__`."""
    examples = []
    for folder in sorted(root.iterdir()):
        if not folder.is_dir() or folder.name.startswith((".", "__MACOSX")):
            continue
        files = [(path, path.stem.partition("__")[0]) for path in cloud_files(folder)]
        for inner in sorted(path for path in folder.iterdir() if path.is_dir()):
            files += [(path, inner.name) for path in cloud_files(inner)]
        examples += [
            Example(_read_object(path, fields), folder.name, f"{folder.name}/{group}", path.name)
            for path, group in files
        ]
    return examples


def _read_object(path: Path, fields: Sequence[str]) -> Array:
    cloud = load_cloud(path)
    try:
        points = cloud.with_fields(fields)
        Preprocessing(fields=",".join(fields)).prepare(points)  # refuses an object with no shape
    except CloudError as error:
        raise CloudError(f"{path}: {error}") from error
    return points


def _read_sydney(root: Path, fields: Sequence[str]) -> list[Example]:
    if missing := set(fields) - set(_SYDNEY_RECORD.names or ()):
        raise CloudError(f"{root}: Sydney objects have no field {min(missing)!r}")
    fold_of = {
        name: fold
        for fold, path in enumerate(sorted(root.glob("folds/fold*.txt")))
        for name in path.read_text().split()
    }
    examples = []
    for path in sorted(root.glob("objects/*.bin")):
        records = np.fromfile(path, _SYDNEY_RECORD)
        if len(records) < 2 or records.nbytes != path.stat().st_size:
            raise CloudError(f"{path}: not an object of {_SYDNEY_RECORD.itemsize}-byte records")
        xyz = to_z_up(np.column_stack([records[axis] for axis in "xyz"]), "z_down")
        points = np.column_stack([xyz, *(records[name] for name in fields)]).astype(np.float32)
        group = path.stem.rpartition(".")[0]  # class.instance.scan
        name = group.partition(".")[0]
        examples.append(Example(points, name, group, path.name, fold_of.get(path.name)))
    return examples


def split(
    examples: Sequence[Example], share: float, rng: np.random.Generator
) -> tuple[list[Example], list[Example]]:
    """Hold out a share of each class's objects, with all their views. Give (kept, held out)."""
    held: set[str] = set()
    for name in sorted({example.class_name for example in examples}):
        groups = sorted({example.group for example in examples if example.class_name == name})
        count = min(round(share * len(groups)), len(groups) - 1)
        held.update(groups[index] for index in rng.permutation(len(groups))[:count])
    return [e for e in examples if e.group not in held], [e for e in examples if e.group in held]
