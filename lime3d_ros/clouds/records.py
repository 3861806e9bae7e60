"""What PCD and PLY files share: a header of words, then a record per point."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator, Sequence
from typing import BinaryIO

import numpy as np

from ..arrays import Array
from ..errors import CloudError
from .cloud import Cloud, check_point_count

_HEADER_LINES, _LINE_BYTES = 1000, 65_536


def header_lines(file: BinaryIO, last: str) -> Iterator[list[str]]:
    """Give the words of each line, up to the one that starts with `last`."""
    for _ in range(_HEADER_LINES):
        if words := file.readline(_LINE_BYTES).decode("utf-8-sig", "replace").split():
            yield words
            if words[0].lower() == last.lower():
                return
    raise CloudError(f"the header has no line {last!r}")


def read_records(
    file: BinaryIO, count: int, names: Sequence[str], dtype: np.dtype[np.void], *, text: bool
) -> Cloud:
    """Read `count` points. Each field of `dtype` is an array, whose first number is kept."""
    check_point_count(count)
    if count <= 0:
        raise CloudError("the cloud is empty")
    if text:
        columns = _text_columns(file, count, dtype)
    else:
        present = (os.fstat(file.fileno()).st_size - file.tell()) // dtype.itemsize
        records = np.fromfile(file, dtype, min(count, present))
        columns = [records[name][:, 0] for name in dtype.names or ()]
    if len(columns[0]) < count:
        raise CloudError(f"the file is cut short: it holds {len(columns[0])} of {count} points")
    return Cloud.from_columns(dict(zip(names, columns, strict=True)))


def _text_columns(file: BinaryIO, count: int, dtype: np.dtype[np.void]) -> list[Array]:
    lines = itertools.islice(filter(lambda line: line.partition(b"#")[0].split(), file), count)
    if (first := next(lines, None)) is None:
        return [np.empty(0)]
    try:
        # Floats throughout: writers put "nan" and "7.0" in integer fields too.
        table = np.loadtxt(itertools.chain([first], lines), ndmin=2)
    except ValueError as error:
        raise CloudError(f"the points are damaged or cut short ({error})") from error
    *starts, width = np.cumsum([0, *(dtype[name].shape[0] for name in dtype.names or ())])
    if table.shape[1] != width:
        raise CloudError(
            f"the header names {width} numbers a point, but rows have {table.shape[1]}"
        )
    return [table[:, start] for start in starts]
