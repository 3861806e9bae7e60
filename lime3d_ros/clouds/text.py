"""Clouds saved as text: xyz, CSV and the like."""

from __future__ import annotations

import array
import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import numpy as np

from ..arrays import Array
from ..errors import CloudError
from .cloud import MAX_POINTS, Cloud
from .segments import ID_FIELDS

_PREAMBLE_LINES, _CHUNK = 100, 2**20
_MISSING = {"", "na", "n/a", "#n/a", "null", "none"}
_NAMES = {name.lower(): name for name in ID_FIELDS} | {f"n{a}": f"normal_{a}" for a in "xyz"}
_NAMES |= {f"points{mark}{index}": axis for mark in ":_" for index, axis in enumerate("xyz")}


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError as error:
        raise CloudError(f"not UTF-8 text ({error.reason}); save it as UTF-8") from error


def read_lines(path: Path, limit: int) -> list[str]:
    """Read at most `limit` lines of UTF-8 text."""
    with _opened(path) as file:
        return list(itertools.islice(file, limit))


def read_text(path: Path) -> Cloud:
    """Read a table with columns x, y, z: named in a header, or else the first three."""
    with _opened(path) as file:
        start, delimiter, names = _find_table(file.read(_CHUNK).split("\n")[:_PREAMBLE_LINES])
        _check_length(file, start)
        try:
            # Where commas do not part the cells, they are decimal commas.
            lines = _lines_from(file, start)
            lines = lines if delimiter == "," else (line.replace(",", ".") for line in lines)
            table = np.loadtxt(lines, delimiter=delimiter, ndmin=2)
        except ValueError:
            table = _parse_untidy(enumerate(_lines_from(file, start), start + 1), delimiter, names)
    return _with_header(table, names) if names else _without_header(table)


def column_name(heading: str) -> str:
    """Give our name for a column, whichever program wrote its heading."""
    name = heading.lower().replace(" ", "_").removeprefix("scalar_")
    if axis := re.fullmatch(r"(?:points?|pos|position)?[_.:]?([xyz])(?:_m)?", name):
        return axis[1]
    return _NAMES.get(name, name)


def _lines_from(file: TextIO, start: int) -> Iterator[str]:
    file.seek(0)
    return itertools.islice(file, start, None)


def _check_length(file: TextIO, start: int) -> None:
    file.seek(0)
    rows = -start
    while chunk := file.read(_CHUNK):
        rows += chunk.count("\n")
        if rows > MAX_POINTS:
            raise CloudError(f"the file has more rows than the limit of {MAX_POINTS:,} points")


def _with_header(table: Array, names: list[str]) -> Cloud:
    if table.shape[1] < len(names) or not np.isnan(table[:, len(names) :]).all():
        raise CloudError(
            f"the header names {len(names)} columns, but the rows have {table.shape[1]}"
        )
    # A column without any number holds text: a `label` of class names is no id.
    columns = zip(names, table.T, strict=False)
    return Cloud.from_columns(
        {
            name: data
            for name, data in columns
            if name in ("x", "y", "z") or not np.isnan(data).all()
        }
    )


def _without_header(table: Array) -> Cloud:
    table = table[:, ~np.isnan(table).all(axis=0) | np.isnan(table).all()]
    counts_rows = len(table) > 3 and np.array_equal(table[1:, 0], table[:-1, 0] + 1)
    if table.shape[1] > 3 and counts_rows:
        raise CloudError("the first column counts the rows; add a header that names x, y and z")
    return Cloud.from_array(table)


def _find_table(lines: list[str]) -> tuple[int, str | None, list[str]]:
    """Give the first row's line, its delimiter, and the column names above it."""
    headers = ((index + 1, names) for index, line in enumerate(lines) if (names := _header(line)))
    first, names = next(headers, (0, []))
    for index, line in enumerate(lines[first:], first):
        delimiter = _delimiter(line)
        cells = [cell for cell in _cells(line, delimiter) if cell]
        numbers = sum(_number(cell) is not None for cell in cells)
        # A row with a damaged number counts too: it must be reported, not taken for a title.
        damaged = numbers and len(cells) >= 3 and all(re.search(r"\d", cell) for cell in cells)
        if (numbers >= 3 or damaged) and not line.lstrip().startswith("#"):
            return index, delimiter, names
        headings = {column_name(cell) for cell in cells}
        if not names and not numbers and len(cells) >= 3 and {"x", "y", "z"} & headings:
            raise CloudError(f"line {index + 1}: the header must name x, y and z")
    raise CloudError("found no rows of at least three numbers (x, y, z)")


def _header(line: str) -> list[str]:
    """Give the column names, if the line is a header."""
    bare = re.sub(r" ?[(\[][^()\[\]]*[)\]]|^\s*(#|//)\s*", "", line)
    cells = _cells(bare, _delimiter(bare))
    # pandas numbers unnamed columns, after an empty heading for its index.
    numbered = cells[1:] if cells[:1] == [""] else cells
    if len(numbered) >= 3 and "," in line and numbered == list(map(str, range(len(numbered)))):
        return [*cells[: -len(numbered)], "x", "y", "z", *numbered[3:]]
    names = [column_name(cell) for cell in cells]
    if not {"x", "y", "z"} <= set(names):
        return []
    if unit := re.search(r"\b[xyz] ?[(\[](mm|cm|km|in|ft)[)\]]", line, re.IGNORECASE):
        raise CloudError(f"the header says {unit[0]!r}; coordinates must be in metres")
    return names[: max(index for index, name in enumerate(names) if name) + 1]


def _delimiter(line: str) -> str | None:
    if re.fullmatch(r"\s*(-?\d+(,\d+)? +){2,}-?\d+(,\d+)?\s*", line):
        return None  # decimal commas between spaces
    return next((mark for mark in ";\t|," if mark in line), None)


def _cells(line: str, delimiter: str | None) -> list[str]:
    cells = line.split(delimiter)
    if delimiter and '"' in line:
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise CloudError(f"not a table ({error})") from error
    return [cell.strip().strip("\"'").strip() for cell in cells]


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return np.nan if cell.lower() in _MISSING else None


def _parse_untidy(
    lines: Iterable[tuple[int, str]], delimiter: str | None, names: list[str]
) -> Array:
    """Parse numbered lines cell by cell: quotes, empty rows and columns of text."""
    axes = [names.index(axis) for axis in "xyz"] if names else [0, 1, 2]
    table, width = array.array("d"), 0
    for number, line in lines:
        cells = _cells(line, delimiter)
        if not any(cells) or line.lstrip().startswith("#"):
            continue
        values = [_number(cell) for cell in cells]
        if len(values) <= max(axes) or any(values[axis] is None for axis in axes):
            raise CloudError(f"line {number} has no numbers for x, y and z: {line.strip()[:80]!r}")
        width = width or max(len(values), len(names))
        if any(cells[width:]):
            raise CloudError(f"line {number} has {len(cells)} columns; earlier ones have {width}")
        values += [None] * (width - len(values))
        table.extend(np.nan if value is None else value for value in values[:width])
    return np.frombuffer(table).reshape(-1, width)
