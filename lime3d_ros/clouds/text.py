"""Clouds saved as text: xyz, CSV and the like."""

from __future__ import annotations

import itertools
import re
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..errors import CloudError
from .cloud import MAX_POINTS, Cloud, check_point_count
from .segments import ID_FIELDS

_PREAMBLE_LINES = 100
_MISSING = {"", "na", "n/a", "#n/a", "null", "none"}
_NAMES = {name.lower(): name for name in ID_FIELDS} | {f"n{a}": f"normal_{a}" for a in "xyz"}


def read_lines(path: Path, limit: int) -> list[str]:
    """Read at most `limit` lines of UTF-8 text."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            return list(itertools.islice(file, limit))
    except UnicodeDecodeError as error:
        raise CloudError(f"not UTF-8 text ({error.reason}); save it as UTF-8") from error


def read_text(path: Path) -> Cloud:
    """Read a table with columns x, y, z: named in a header, or else the first three."""
    lines = read_lines(path, MAX_POINTS + _PREAMBLE_LINES + 1)
    check_point_count(len(lines) - _PREAMBLE_LINES)
    start, delimiter, names = _find_table(lines[:_PREAMBLE_LINES])
    try:
        table = np.loadtxt(lines[start:], delimiter=delimiter, ndmin=2)
    except ValueError:
        table = _parse_untidy(lines, start, delimiter, names)
    if not names:
        return _without_header(table)
    if table.shape[1] < len(names) or not np.isnan(table[:, len(names) :]).all():
        raise CloudError(
            f"the header names {len(names)} columns, but the rows have {table.shape[1]}"
        )
    return Cloud.from_columns(dict(zip(names, table.T, strict=False)))


def _without_header(table: Array) -> Cloud:
    table = table[:, ~np.isnan(table).all(axis=0) | np.isnan(table).all()]
    if table.shape[1] > 3 and len(table) > 3 and np.all(np.diff(table[:, 0]) == 1):
        raise CloudError("the first column counts the rows; add a header that names x, y and z")
    return Cloud.from_array(table)


def _find_table(lines: list[str]) -> tuple[int, str | None, list[str]]:
    """Give the first row of numbers, its delimiter, and the column names above it."""
    names: list[str] = []
    for index, line in enumerate(lines):
        delimiter = _delimiter(line)
        cells = _cells(line, delimiter)
        numbers = sum(_number(cell) is not None for cell in cells if cell)
        if numbers >= 3 and not line.lstrip().startswith("#"):
            return index, delimiter, names
        header = [_column_name(cell) for cell in _cells(_without_units(line), delimiter)]
        if {"x", "y", "z"} <= set(header):
            names = header[: max(i for i, name in enumerate(header) if name) + 1]
            _require_metres(line)
        elif numbers == 0 and {"x", "y", "z"} & set(header) and len(header) >= 3:
            raise CloudError(f"line {index + 1}: the header must name x, y and z")
    raise CloudError("found no rows of at least three numbers (x, y, z)")


def _delimiter(line: str) -> str | None:
    if re.fullmatch(r"\s*(-?\d+(,\d+)? +){2,}-?\d+(,\d+)?\s*", line):
        return None  # decimal commas between spaces
    return next((mark for mark in ";\t|," if mark in line), None)


def _cells(line: str, delimiter: str | None) -> list[str]:
    if delimiter == ",":
        line = re.sub(r'"(-?\d+),(\d+)"', r"\1.\2", line)
    return [cell.strip().strip("\"'").strip() for cell in line.split(delimiter)]


def _without_units(header: str) -> str:
    return re.sub(r" ?[(\[][^)\]]*[)\]]|^\s*(#|//)\s*", "", header)


def _require_metres(header: str) -> None:
    if unit := re.search(r"\b[xyz] ?[(\[](mm|cm|km|in|ft)[)\]]", header, re.IGNORECASE):
        raise CloudError(f"the header says {unit[0]!r}; coordinates must be in metres")


def _column_name(cell: str) -> str:
    name = cell.lower().replace(" ", "_")
    if axis := re.fullmatch(r"(?:points?|pos|position)?[_.:]?([xyz])(?:_m)?", name):
        return axis[1]
    return _NAMES.get(name, name)


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return np.nan if cell.lower() in _MISSING else None


def _parse_untidy(lines: list[str], start: int, delimiter: str | None, names: list[str]) -> Array:
    """Parse cell by cell: quotes, decimal commas, empty rows and columns of text."""
    axes = [names.index(axis) for axis in "xyz"] if names else [0, 1, 2]
    rows: list[list[float]] = []
    for number, line in enumerate(lines[start:], start + 1):
        cells = _cells(line, delimiter)
        if not any(cells) or line.lstrip().startswith("#"):
            continue
        values = [_number(cell) for cell in cells]
        if len(values) <= max(axes) or any(values[axis] is None for axis in axes):
            raise CloudError(f"line {number} has no numbers for x, y and z: {line.strip()[:80]!r}")
        width = len(rows[0]) if rows else max(len(values), len(names))
        if any(cells[width:]):
            raise CloudError(f"line {number} has {len(cells)} columns; earlier ones have {width}")
        values += [None] * (width - len(values))
        rows.append([np.nan if value is None else value for value in values[:width]])
    return np.array(rows)
