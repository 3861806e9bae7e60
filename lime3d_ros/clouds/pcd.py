"""PCD files.

Plain ones are read with numpy, so that replaying or auditing a folder of scans does not pay for
importing Open3D. Open3D reads compressed ones.
"""

from __future__ import annotations

import contextlib
import io
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..errors import CloudError
from ..extras import require
from .cloud import Cloud, check_point_count
from .records import header_lines, read_records

_TYPE_OF = {f"{kind}{size}": f"<{kind.lower()}{size}" for kind in "IU" for size in (1, 2, 4, 8)}
_TYPE_OF |= {"F4": "<f4", "F8": "<f8"}


def read_pcd(path: Path) -> Cloud:
    """Read a PCD file."""
    with path.open("rb") as file:
        header = {key.upper(): words for key, *words in header_lines(file, "DATA")}
        count, dtype = _layout(header)
        storage = " ".join(header["DATA"]).lower()
        if storage in ("ascii", "binary"):
            return read_records(file, count, header["FIELDS"], dtype, text=storage == "ascii")
        if storage != "binary_compressed":
            raise CloudError(f"DATA is {storage!r}, not ascii, binary or binary_compressed")
        check_point_count(count)
        _check_compressed_sizes(file, path.stat().st_size, count * dtype.itemsize)
    return _read_with_open3d(path)


def _layout(header: dict[str, list[str]]) -> tuple[int, np.dtype[np.void]]:
    """Give the number of points and their record."""
    try:
        names = header["FIELDS"]
        counts = [int(count) for count in header.get("COUNT", ["1"] * len(names))]
        if min(counts, default=0) < 1:
            raise ValueError("each field needs a positive COUNT")
        if not len(names) == len(header["TYPE"]) == len(header["SIZE"]) == len(counts):
            raise ValueError("FIELDS, TYPE, SIZE and COUNT differ in length")
        layout = zip(header["TYPE"], header["SIZE"], counts, strict=True)
        # Fields are numbered, as PCL calls every piece of padding "_".
        dtype = np.dtype([("", _TYPE_OF[kind + size], (count,)) for kind, size, count in layout])
        if "POINTS" in header:
            return int("".join(header["POINTS"])), dtype
        return int("".join(header["WIDTH"])) * int("".join(header["HEIGHT"])), dtype
    except KeyError as error:
        raise CloudError(f"not a valid PCD header: {error} is missing or unknown") from error
    except (ValueError, OverflowError) as error:
        raise CloudError(f"not a valid PCD header: {error}") from error


def _check_compressed_sizes(file: BinaryIO, file_bytes: int, expected: int) -> None:
    """Hold the stated sizes against the file and its header, before Open3D allocates by them."""
    packed, unpacked = (int.from_bytes(file.read(4), "little") for _ in range(2))
    if not 0 < packed <= file_bytes - file.tell():
        raise CloudError("the file is empty or cut short")
    if unpacked != expected:
        raise CloudError(f"the data unpacks to {unpacked} bytes, but the header needs {expected}")


def _read_with_open3d(path: Path) -> Cloud:
    open3d = require("open3d", "Reading compressed PCD files")
    # On a damaged file Open3D only warns, and returns no points or half-filled arrays.
    with contextlib.redirect_stdout(io.StringIO()) as warnings:
        try:
            point = open3d.t.io.read_point_cloud(str(path), format="pcd").point
            attributes = {name: tensor.numpy() for name, tensor in point.items()}
        except (RuntimeError, MemoryError, ValueError, IndexError) as error:
            raise CloudError(f"Open3D cannot read the file ({error})") from error
    if "positions" not in attributes or "failed" in warnings.getvalue():
        raise CloudError("Open3D cannot read the file: it is damaged, or has no x, y and z")
    columns = dict(zip("xyz", attributes.pop("positions").T, strict=True))
    if "normals" in attributes:
        normals = attributes.pop("normals").T
        columns.update(zip(("normal_x", "normal_y", "normal_z"), normals, strict=True))
    columns.update({name: data[:, 0] for name, data in attributes.items() if data.shape[1] == 1})
    return Cloud.from_columns(columns)
