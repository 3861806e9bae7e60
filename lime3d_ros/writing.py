"""Writing a result so that it appears whole or not at all, and reading an earlier one."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from .errors import SettingsError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a path to write, which takes the place of `path` once the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial.{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def refuse_existing(path: Path) -> None:
    """Keep an earlier result, when the user has not asked to replace it."""
    if path.exists():
        raise SettingsError(f"{path} exists. Choose another --out, or add --overwrite")


def read_json(path: Path) -> dict[str, Any]:
    """Read a JSON object of ours. A missing or damaged one is empty."""
    with suppress(OSError, ValueError):
        if isinstance(value := json.loads(path.read_bytes()), dict):
            return value
    return {}
