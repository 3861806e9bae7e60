"""Ground truth as a table with a header, as programs and spreadsheets save it."""

from __future__ import annotations

import csv
import itertools
import math
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal, InvalidOperation
from pathlib import Path

from ...clouds.files import READERS
from ...errors import CloudError

VERSION = 1
BOX_COLUMNS = ("x", "y", "z", "length", "width", "height", "yaw")
HEADER = (
    f"# lime3d_ros ground truth, version {VERSION}\nstamp_ns,class_name,{','.join(BOX_COLUMNS)}\n"
)
Row = tuple[int | str, str, list[float]]
"""A frame's key, a class name, and the eight numbers of a `TrueBoxes` row."""

_KEYS = ("stamp_ns", "file", "frame")
_SYNONYMS = {"class": "class_name", "label": "class_name"}
_PREAMBLE_LINES = 100


def read_table(path: Path) -> tuple[str, Iterator[Row]]:
    """Give the column that names each row's frame, and the rows."""
    start, delimiter, names = _find_header(path)
    key = next((name for name in _KEYS if name in names), None)
    missing = [name for name in BOX_COLUMNS if name not in names]
    if key is None:
        raise CloudError(f"line {start}: the header needs one of {', '.join(_KEYS)}")
    if missing and "segment_id" not in names:
        raise CloudError(f"line {start}: the header needs segment_id, or {', '.join(missing)}")
    used = [key, "class_name", *(["segment_id"] if missing else BOX_COLUMNS)]
    if twice := [name for name in used if names.count(name) > 1]:
        raise CloudError(f"line {start}: two columns are named {twice[0]}")
    return key, _rows(path, start, delimiter, names, used)


def _find_header(path: Path) -> tuple[int, str, list[str]]:
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(itertools.islice(file, _PREAMBLE_LINES), 1):
            stated = re.match(r"#.*ground truth.*version (\d+)", line)
            if stated and int(stated[1]) > VERSION:
                raise CloudError(f"it has version {stated[1]}; version {VERSION} is read")
            delimiter = max(",;\t|", key=line.count)
            names = [_column_name(cell) for cell in line.lstrip("# ").split(delimiter)]
            if "class_name" in names and len(names) > 1:
                return number, delimiter, names
    raise CloudError("found no header with a column class_name; save the labels as CSV")


def _column_name(cell: str) -> str:
    """Drop quotes, case and the units that are expected. Another unit leaves the name unknown."""
    name = re.sub(
        r"[ _]*[(\[](m|rad)[)\]]$|_(m|rad)$", "", cell.strip().strip("\"'").strip().lower()
    )
    name = re.sub(r"[\s-]+", "_", name)
    return _SYNONYMS.get(name, name)


def _rows(
    path: Path, start: int, delimiter: str, names: list[str], used: list[str]
) -> Iterator[Row]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = itertools.islice(file, start, None)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        try:
            for untidy in reader:
                cells = [cell.strip() for cell in untidy]
                if not any(cells) or cells[0].startswith("#"):
                    continue
                if any(cells[len(names) :]):
                    raise CloudError(f"{len(cells)} columns, but the header has {len(names)}")
                values = dict(zip(names, cells, strict=False))
                if empty := [name for name in used if not values.get(name)]:
                    raise CloudError(f"{empty[0]} is empty")
                yield _row(values, used[0], "x" in used)
        except (CloudError, csv.Error) as error:
            raise CloudError(f"line {start + reader.line_num}: {error}") from error


def _row(values: Mapping[str, str], key: str, boxed: bool) -> Row:
    if key == "file":
        name = Path(values[key].replace("\\", "/"))
        frame: int | str = name.stem if name.suffix.lower() in READERS else name.name
    else:
        frame = _whole(key, values[key])
    if not boxed:
        box = [math.nan] * 7 + [_whole("segment_id", values["segment_id"])]
        return frame, values["class_name"], box
    box = [number(name, values[name]) for name in BOX_COLUMNS]
    if min(box[3:6]) < 0:
        raise CloudError("length, width and height cannot be negative")
    if abs(box[6]) > 2 * math.pi + 0.01:
        raise CloudError(f"yaw is {values['yaw']}; it must be in radians")
    return frame, values["class_name"], [*box, math.nan]


def number(name: str, text: str) -> float:
    """Read a finite number, with a decimal point or comma."""
    try:
        value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise CloudError(f"{name} is {text[:40]!r}, which is not a number")
    return value


def _whole(name: str, text: str) -> int:
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        raise CloudError(f"{name} is {text!r}; write it without a thousands separator")
    try:
        value = Decimal(text.replace(",", "."))
        whole = 0 <= value < 2**62 and value == int(value)
    except InvalidOperation:
        whole = False
    if not whole:
        raise CloudError(f"{name} is {text[:40]!r}, which is not a whole number from 0")
    if "e" in text.lower() and value > 10**15 and len(value.as_tuple().digits) < 14:
        raise CloudError(f"{name} is {text}: a spreadsheet rounded it. Format the column as text")
    return int(value)
