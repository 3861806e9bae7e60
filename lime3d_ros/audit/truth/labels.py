"""A recording's ground truth, in the model's class names."""

from __future__ import annotations

import hashlib
from array import array
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from ...errors import CloudError, SettingsError
from ...settings import split_names
from .boxes import TrueBoxes
from .kitti import read_kitti
from .table import Row, read_table

MAX_ROWS = 5_000_000
_STAMP_TOLERANCE_NS = 1_000_000


class GroundTruth:
    """Labels from a table or a KITTI folder. Its `key` is `stamp_ns`, `frame` or `file`."""

    def __init__(self, path: Path, class_names: Sequence[str], renamed: str = "") -> None:
        self.path, self._class_names = path, tuple(class_names)
        self._class_of = _class_lookup(class_names, renamed)
        self._files: dict[str, int] = {}
        try:
            self.key, rows = read_kitti(path) if path.is_dir() else read_table(path)
            self._store(rows)
        except UnicodeDecodeError as error:
            raise CloudError(
                f"{path}: not UTF-8 text ({error.reason}); save it as UTF-8"
            ) from error
        except CloudError as error:
            raise CloudError(f"{path}: {error}") from error

    def _store(self, rows: Iterable[Row]) -> None:
        keys, classes, numbers, strange = array("q"), array("H"), array("d"), set()
        for key, name, values in rows:
            if (index := self._class_of.get(_plain(name), -1)) == -1:
                strange.add(name)
            elif index is not None:
                keys.append(
                    self._files.setdefault(_unpadded(key), len(self._files))
                    if isinstance(key, str)
                    else key
                )
                classes.append(index)
                numbers.extend(values)
            if len(keys) + len(strange) > MAX_ROWS:
                raise CloudError(f"there are more than {MAX_ROWS:,} labels, which is the limit")
        if strange:
            names = sorted(strange)[:12]
            raise CloudError(
                f"the model has no class {', '.join(map(repr, names))}; it has: "
                f"{', '.join(self._class_names)}. Rename each with --truth-classes, as in "
                f"'{names[0]}={self._class_names[0]}', or leave it out with '{names[0]}='"
            )
        if not keys:
            raise CloudError("there are no labels in it")
        self._order = np.argsort(keys, kind="stable")
        self._keys = np.asarray(keys)[self._order]
        self._classes, self._rows = classes, np.asarray(numbers).reshape(-1, 8)
        digest = hashlib.sha256(ascii(list(self._files)).encode())
        for column in (keys, classes, numbers):
            digest.update(column)
        self.digest = digest.hexdigest()

    def at(self, number: int, stamp_ns: int, file: Path | None) -> TrueBoxes | None:
        """Give the labels of a frame, if it has any."""
        if self.key == "stamp_ns":
            low, high = stamp_ns - _STAMP_TOLERANCE_NS, stamp_ns + _STAMP_TOLERANCE_NS
        elif self.key == "file":
            low = high = self._files.get(_unpadded(file.stem), -1) if file else -1
        else:
            low = high = number
        rows = self._order[slice(*np.searchsorted(self._keys, [low, high + 1]))]
        names = [self._class_names[self._classes[row]] for row in rows]
        return TrueBoxes(names, self._rows[rows]) if names else None


def _unpadded(stem: str) -> str:
    """Drop the leading zeros of a number, as a spreadsheet does."""
    return stem.lstrip("0") if stem.isdigit() else stem


def _plain(name: str) -> str:
    return "_".join(name.casefold().replace("-", " ").split())


def _class_lookup(class_names: Sequence[str], renamed: str) -> dict[str, int | None]:
    """Map names, however spelt, to class indices. None leaves a label out."""
    own = {_plain(name): index for index, name in enumerate(class_names)}
    lookup: dict[str, int | None] = dict(own)
    for pair in split_names(renamed):
        theirs, equals, ours = map(_plain, pair.partition("="))
        if not equals or (ours and ours not in own):
            raise SettingsError(
                f"truth_classes: {pair!r} is not NAME=CLASS with one of: {', '.join(class_names)}"
            )
        lookup[theirs] = own[ours] if ours else None
    return lookup
