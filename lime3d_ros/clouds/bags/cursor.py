"""Reading little-endian fields from bytes that cannot be trusted."""

from __future__ import annotations

import re
import struct
from typing import Any, BinaryIO

from .storage import MAX_RECORD_BYTES, Complain, DamageError

_SEARCH_BYTES, _OVERLAP_BYTES = 2**22, 256


class Cursor:
    """A position in some bytes. Reading past their end raises `DamageError`."""

    def __init__(self, data: bytes | memoryview) -> None:
        self.rest = memoryview(data)

    def take(self, size: int) -> memoryview:
        """Read this many bytes."""
        if size > len(self.rest):
            raise DamageError("a record is cut short")
        taken, self.rest = self.rest[:size], self.rest[size:]
        return taken

    def numbers(self, layout: str) -> tuple[Any, ...]:
        """Read the numbers of a `struct` layout."""
        return struct.unpack("<" + layout, self.take(struct.calcsize("<" + layout)))

    def sized(self) -> memoryview:
        """Read bytes that follow their 32-bit length."""
        return self.take(*self.numbers("I"))

    def text(self) -> str:
        """Read text that follows its 32-bit length."""
        return str(self.sized(), "utf-8", "replace")


def read_up_to(file: BinaryIO, size: int) -> bytes:
    """Read a record's body, or as much of it as the file still holds."""
    if size > MAX_RECORD_BYTES:
        raise DamageError(f"a record claims {size:,} bytes; the limit is {MAX_RECORD_BYTES:,}")
    return file.read(size)


def skip_damage(
    file: BinaryIO, start: int, chunk_start: re.Pattern[bytes], error: DamageError, lost: Complain
) -> bool:
    """Move from the damaged record at `start` to the next chunk, and say whether there is one."""
    if found := _seek_to_next(file, chunk_start, start + 1):
        lost(f"{error}; bytes {start:,} to {file.tell():,} are lost")
    else:
        lost(f"{error} at byte {start:,} of {file.seek(0, 2):,}; the rest is lost")
    return found


def _seek_to_next(file: BinaryIO, pattern: re.Pattern[bytes], start: int) -> bool:
    while True:
        file.seek(start)
        block = file.read(_SEARCH_BYTES)
        if found := pattern.search(block):
            file.seek(start + found.start())
            return True
        if len(block) < _SEARCH_BYTES:
            return False
        start += _SEARCH_BYTES - _OVERLAP_BYTES
