"""Reading MCAP record by record.

The mcap library stops at the first damage and drops a chunk that was cut. This goes on at the
next chunk, and keeps the whole messages of a cut one.
"""

from __future__ import annotations

import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from .compression import decompress
from .cursor import Cursor, read_up_to, skip_damage
from .storage import Complain, DamageError, Stored, Topic, ignore

MAGIC = b"\x89MCAP0\r\n"
_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _STATISTICS, _DATA_END = 2, 3, 4, 5, 6, 11, 15
_FOOTER_BYTES = 29
# A chunk's opcode, length, two times, size and checksum; then its codec and its packed size.
_CHUNK_START = re.compile(
    rb"\x06(?!\0{4}).{4}\0{4}.{16}(?!\0{4}).{4}\0{4}.{4}"
    rb"(\0{4}|\x04\0\0\0zstd|\x03\0\0\0lz4)(?!\0{4}).{4}\0{4}",
    re.DOTALL,
)


class _Catalogue:
    """The schemas, channels and message counts met so far."""

    def __init__(self) -> None:
        self.channels: dict[int, Topic] = {}
        self.counts: dict[int, int] = {}
        self._types: dict[int, str] = {}

    def note(self, opcode: int, body: Cursor) -> None:
        if opcode == _SCHEMA:
            (number,) = body.numbers("H")
            self._types[number] = body.text()
        elif opcode == _CHANNEL:
            number, schema = body.numbers("HH")
            if schema in self._types or not schema:
                name, encoding = body.text(), body.text()
                self.channels[number] = Topic.of(name, self._types.get(schema, ""), encoding)
        elif opcode == _STATISTICS:
            body.take(42)
            pairs = Cursor(body.sized())
            while pairs.rest:
                number, count = pairs.numbers("HQ")
                self.counts[number] = count


def topics(path: Path) -> dict[Topic, int]:
    """Count each topic's messages, from the summary or else by reading everything."""
    with path.open("rb") as file:
        summary = _summary(file)
        found: Counter[Topic] = Counter()
        for number, topic in summary.channels.items():
            found[topic] += summary.counts.get(number, 0)
        if not found.total():
            found.update(topic for topic, _, _ in _messages(file, ignore))
    return dict(found)


def messages(path: Path, names: Collection[str], lost: Complain) -> Iterator[Stored]:
    """Give the intact messages of the named topics."""
    with path.open("rb") as file:
        for topic, log_time_ns, data in _messages(file, lost):
            if topic.name in names:
                yield Stored(topic, log_time_ns, bytes(data))


def _summary(file: BinaryIO) -> _Catalogue:
    """Read the index at the file's end. It is empty unless that is there and intact."""
    with suppress(DamageError):
        footer_at = max(file.seek(0, 2) - _FOOTER_BYTES - len(MAGIC), 0)
        file.seek(footer_at)
        opcode, _, start, _, checksum = Cursor(file.read()).numbers("BQQQI")
        if opcode == _FOOTER and 0 < start < footer_at:
            file.seek(start)
            data = read_up_to(file, footer_at - start + _FOOTER_BYTES - 4)
            if checksum in (0, zlib.crc32(data)):
                catalogue = _Catalogue()
                for record in _split(data[: footer_at - start]):
                    catalogue.note(*record)
                return catalogue
    return _Catalogue()


def _messages(file: BinaryIO, lost: Complain) -> Iterator[tuple[Topic, int, memoryview]]:
    catalogue, orphans = _summary(file), 0
    for opcode, body in _records(file, lost):
        try:
            if opcode != _MESSAGE:
                catalogue.note(opcode, body)
                continue
            channel, _, log_time_ns, _ = body.numbers("HIQQ")
        except DamageError as error:
            lost(str(error))
            continue
        if channel in catalogue.channels:
            yield catalogue.channels[channel], log_time_ns, body.rest
        else:
            orphans += 1
    if orphans:
        lost(f"{orphans} messages are lost, as the record that names their topic is")


def _records(file: BinaryIO, lost: Complain) -> Iterator[tuple[int, Cursor]]:
    """Give the records of the data section, with chunks opened."""
    size = file.seek(0, 2)
    start = file.seek(len(MAGIC))
    while start < size:
        try:
            opcode, length = Cursor(file.read(9)).numbers("BQ")
            if (opcode, length) in ((_DATA_END, 4), (_FOOTER, _FOOTER_BYTES - 9)):
                return
            if not 0 < opcode < _DATA_END and opcode < 0x80:
                raise DamageError("a record is of no known kind")
            body = read_up_to(file, length)
            yield from _open_chunk(body, length) if opcode == _CHUNK else ()
            if len(body) < length:
                raise DamageError("a record is cut short")
            yield opcode, Cursor(body)
        except DamageError as error:
            if not skip_damage(file, start, _CHUNK_START, error, lost):
                return
        start = file.tell()
    lost("it was not closed; whatever was recorded last is lost")


def _open_chunk(data: bytes, length: int) -> Iterator[tuple[int, Cursor]]:
    body = Cursor(data)
    _, _, size, checksum = body.numbers("QQQI")
    codec, (packed_size,) = body.text(), body.numbers("Q")
    if packed_size - len(body.rest) != length - len(data):
        raise DamageError("a chunk has two different lengths")
    records = decompress(bytes(body.rest), codec) if codec else body.rest
    whole = len(data) == length
    if whole and (len(records) != size or (checksum and checksum != zlib.crc32(records))):
        raise DamageError("a chunk fails its checksum")
    return _split(records)


def _split(data: bytes | memoryview) -> Iterator[tuple[int, Cursor]]:
    cursor = Cursor(data)
    while cursor.rest:
        opcode, length = cursor.numbers("BQ")
        yield opcode, Cursor(cursor.take(length))
