"""PCD and PLY files.

Plain PCD is read with numpy, so that replaying or auditing a folder of scans does not pay for
importing Open3D. Open3D reads compressed PCD and PLY.
"""

from __future__ import annotations

import contextlib
import io
import itertools
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..errors import CloudError
from ..extras import require
from .cloud import Cloud, check_point_count

_HEADER_LINES = 100


def read_pcd(path: Path) -> Cloud:
    """Read a PCD file."""
    with path.open("rb") as file:
        try:
            storage, count, names, dtype = _read_header(file)
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise CloudError(f"not a valid PCD header ({error!r})") from error
        check_point_count(count)
        if count <= 0:
            raise CloudError("the cloud is empty")
        if storage == "binary":
            present = (path.stat().st_size - file.tell()) // dtype.itemsize
            records = np.fromfile(file, dtype, min(count, present))
        elif storage == "ascii":
            try:
                records = np.loadtxt(file, dtype, ndmin=1, max_rows=count)
            except ValueError as error:
                raise CloudError(f"unreadable PCD data ({error})") from error
        else:
            return read_with_open3d(path)
    if len(records) < count:
        raise CloudError(f"the file is cut short: it holds {len(records)} of {count} points")
    return Cloud.from_columns({name: records[f"f{i}"][:, 0] for i, name in enumerate(names)})


def _read_header(file: BinaryIO) -> tuple[str, int, list[str], np.dtype[np.void]]:
    header: dict[str, list[str]] = {}
    for line in itertools.islice(file, _HEADER_LINES):
        key, *values = line.decode("utf-8-sig", "replace").split() or [""]
        header[key.upper()] = values
        if "DATA" in header:
            break
    names = header["FIELDS"]
    counts = [int(count) for count in header.get("COUNT", ["1"] * len(names))]
    if min(counts) < 1:
        raise ValueError("COUNT must be positive")
    layout = zip(names, header["TYPE"], header["SIZE"], counts, strict=True)
    # Fields are numbered, as PCL calls every piece of padding "_".
    kinds = {"F": "<f", "I": "<i", "U": "<u"}
    dtype = np.dtype([("", kinds[kind] + size, (count,)) for _, kind, size, count in layout])
    points = header.get("POINTS") or [str(int(header["WIDTH"][0]) * int(header["HEIGHT"][0]))]
    return header["DATA"][0].lower(), int(points[0]), names, dtype


def read_with_open3d(path: Path) -> Cloud:
    """Read a PLY or compressed PCD file."""
    open3d = require("open3d", "Reading PLY and compressed PCD files")
    # On a damaged file Open3D only warns, and returns no points or half-filled arrays.
    with contextlib.redirect_stdout(io.StringIO()) as warnings:
        try:
            point = open3d.t.io.read_point_cloud(str(path), format=path.suffix[1:].lower()).point
        except (RuntimeError, MemoryError, ValueError) as error:
            raise CloudError(f"Open3D cannot read the file ({error})") from error
    attributes = {name: tensor.numpy() for name, tensor in point.items()}
    if "positions" not in attributes or "failed" in warnings.getvalue():
        raise CloudError("Open3D cannot read the file: it is damaged, cut short or has no points")
    columns = dict(zip("xyz", attributes.pop("positions").T, strict=True))
    if "normals" in attributes:
        normals = attributes.pop("normals").T
        columns.update(zip(("normal_x", "normal_y", "normal_z"), normals, strict=True))
    columns.update({name: data[:, 0] for name, data in attributes.items() if data.shape[1] == 1})
    return Cloud.from_columns(columns)
