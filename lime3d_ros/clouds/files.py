"""Reading cloud files."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..errors import CloudError
from .cloud import Cloud, check_point_count
from .pcd import read_pcd
from .ply import read_ply
from .text import read_text


def read_cloud(path: str | os.PathLike[str], fields: Sequence[str] = ()) -> Array:
    """Read the valid points (N, 3) of a file, followed by a column for each of `fields`."""
    return load_cloud(path).with_fields([fields] if isinstance(fields, str) else fields)


def load_cloud(path: str | os.PathLike[str]) -> Cloud:
    """Read a file with all its fields."""
    path = Path(path).expanduser()
    try:
        if path.is_dir():
            raise CloudError("this is a folder, not a cloud file")
        if not path.stat().st_size:
            raise CloudError("the file is empty")
        if path.suffix.lower() not in READERS:
            raise CloudError(f"not a cloud file; these are read: {', '.join(READERS)}")
        return READERS[path.suffix.lower()](path).require_points()
    except OSError as error:
        raise CloudError(f"{path}: {error.strerror or error}") from error
    except CloudError as error:
        raise CloudError(f"{path}: {error}") from error


def cloud_files(folder: Path) -> list[Path]:
    """List a folder's cloud files, in numeric order."""
    files = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in READERS
        and not path.name.lower().startswith((".", "readme", "license", "timestamps"))
    ]
    return in_numeric_order(files)


def in_numeric_order(paths: Iterable[Path]) -> list[Path]:
    """Sort by name, with scan_9 before scan_10."""
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda m: m[0].zfill(24), path.name))


def _read_kitti(path: Path) -> Cloud:
    size = path.stat().st_size
    check_point_count(size // 16)
    if size % 16:
        raise CloudError(f"{size} bytes are not KITTI points of 16 (x, y, z, reflectance)")
    table = np.fromfile(path, "<f4").reshape(-1, 4)
    with np.errstate(invalid="ignore"):
        size_m = np.abs(table[:, :3])
        absurd = np.isfinite(size_m) & ((size_m > 1e9) | ((size_m > 0) & (size_m < 1e-30)))
        # Another record length rotates other fields through these columns.
        if absurd.mean() > 0.01 or np.mean(table[:, 3] < 0) > 0.05:
            raise CloudError("not KITTI's layout (float32 x, y, z, reflectance); save it as .npy")
    return Cloud.from_array(table)


def _read_npy(path: Path) -> Cloud:
    try:
        table = np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except Exception as error:  # numpy's header parser raises many types
        raise CloudError(f"not a readable .npy array ({error})") from error
    if table.dtype.names:
        numeric = [name for name in table.dtype.names if table.dtype[name].kind in "fiu"]
        return Cloud.from_columns({name: table[name] for name in numeric})
    return Cloud.from_array(table)


READERS: dict[str, Callable[[Path], Cloud]] = {
    ".pcd": read_pcd,
    ".ply": read_ply,
    ".bin": _read_kitti,
    ".npy": _read_npy,
    **dict.fromkeys((".xyz", ".csv", ".tsv", ".txt", ".asc", ".pts"), read_text),
}
