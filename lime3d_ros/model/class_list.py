"""Reading a network's class names, in output order."""

from __future__ import annotations

import re
from pathlib import Path

from ..clouds.text import read_lines
from ..errors import CloudError, ModelError

MAX_CLASSES = 10_000
_LONGEST_ENTRY = 200  # also keeps the patterns quick
_PADDING = " \t\n,;[]{}"
_NUMBERED = (
    re.compile(r"(?P<number>\d{1,9})(\.0)?[\"']?\s*[\s:,;.)]\s*(?P<name>.+)"),
    re.compile(r"(?P<name>.+?)\s*[\s:,;=]\s*[\"']?(?P<number>\d{1,9})"),
)
_HEADER = re.compile(r"((class(es)?|labels?|names?|ids?|index)[\W_]*)+", re.IGNORECASE)


def read_class_names(path: Path) -> list[str]:
    """Read one name per line, or all on one line. Names may be quoted, and numbered from 0 or 1."""
    try:
        lines = read_lines(path, MAX_CLASSES + 1)
    except CloudError as error:
        raise ModelError(f"{path}: {error}") from error
    if len(lines) > MAX_CLASSES:
        raise ModelError(f"{path}: more than {MAX_CLASSES:,} lines, which is the limit")
    lines = [line for line in lines if line.strip(_PADDING) and not line.lstrip().startswith("#")]
    if len(lines) == 1:
        lines = re.split(r"[,;\t]", lines[0])
    entries = [entry for line in lines if (entry := _bare(line))]
    if max(map(len, entries), default=0) > _LONGEST_ENTRY:
        raise ModelError(f"{path}: a class name has at most {_LONGEST_ENTRY} characters")
    if entries and _HEADER.fullmatch(entries[0]):
        del entries[0]
    names = _without_numbers(entries)
    if odd := [name for name in names if re.search(r'[,;"`\x00-\x1f]', name)]:
        raise ModelError(
            f"{path}: {odd[0][:60]!r} is not one class name; "
            "write one name per line, with no title and no further columns"
        )
    return names


def _without_numbers(entries: list[str]) -> list[str]:
    """Order the names by their numbers, if those count the classes."""
    for pattern in _NUMBERED:
        matches = [match for entry in entries if (match := pattern.fullmatch(entry))]
        by_number = {int(match["number"]): _bare(match["name"]) for match in matches}
        first = 0 if 0 in by_number else 1
        if sorted(by_number) == list(range(first, first + len(entries))):
            return [by_number[number] for number in sorted(by_number)]
    return entries


def _bare(entry: str) -> str:
    return entry.strip().strip(_PADDING).removeprefix("- ").strip("\"'").strip()
