"""Reading ROS 1 bags record by record, as a crashed recording has no index."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from .compression import decompress
from .cursor import Cursor, read_up_to, skip_damage
from .storage import MAX_RECORD_BYTES, Complain, DamageError, Stored, Topic, ignore

MAGIC = b"#ROSBAG V2.0\n"
_MESSAGE, _CHUNK, _CHUNK_INFO, _CONNECTION = 2, 5, 6, 7
_CHUNK_START = re.compile(
    rb"[\x28\x29]\0\0\0(\x04\0\0\0op=\x05|[\x0f\x10]\0\0\0compression=|\x09\0\0\0size=)"
)


class _Fields:
    """The name=value pairs that head a record."""

    def __init__(self, data: bytes | memoryview) -> None:
        cursor, self._values = Cursor(data), {}
        while cursor.rest:
            name, equals, value = bytes(cursor.sized()).partition(b"=")
            if not equals:
                raise DamageError("a record's header is damaged")
            self._values[name.decode("latin-1")] = value

    def numbers(self, name: str, layout: str) -> tuple[int, ...]:
        return Cursor(self._values.get(name, b"")).numbers(layout)

    def text(self, name: str) -> str:
        return self._values.get(name, b"").decode(errors="replace")

    @property
    def kind(self) -> int:
        return self.numbers("op", "B")[0]


def topics(path: Path) -> dict[Topic, int]:
    """Count each topic's messages, from the index or else by reading everything."""
    with path.open("rb") as file:
        found = _index(file)[1] or Counter(topic for topic, _, _ in _messages(file, ignore))
    return dict(found)


def messages(path: Path, names: Collection[str], lost: Complain) -> Iterator[Stored]:
    """Give the intact messages of the named topics."""
    with path.open("rb") as file:
        for topic, log_time_ns, data in _messages(file, lost):
            if topic.name in names:
                yield Stored(topic, log_time_ns, bytes(data))


def _index(file: BinaryIO) -> tuple[dict[int, Topic], Counter[Topic]]:
    """Read the connections and counts at the file's end. Both are empty unless they are intact."""
    connections: dict[int, Topic] = {}
    counts: Counter[Topic] = Counter()
    with suppress(DamageError, KeyError):
        size = file.seek(0, 2)
        file.seek(len(MAGIC))
        header, _, _ = _read_record(file)
        file.seek(min(header.numbers("index_pos", "Q")[0] or size, size))
        for _ in range(
            header.numbers("conn_count", "I")[0] + header.numbers("chunk_count", "I")[0]
        ):
            fields, data, _ = _read_record(file)
            if fields.kind == _CONNECTION:
                _connect(connections, fields, data)
            pairs = Cursor(data if fields.kind == _CHUNK_INFO else b"")
            while pairs.rest:
                number, count = pairs.numbers("II")
                counts[connections[number]] += count
        return connections, counts
    return {}, Counter()


def _connect(connections: dict[int, Topic], fields: _Fields, data: bytes | memoryview) -> None:
    topic = Topic.of(fields.text("topic"), _Fields(data).text("type"), "ros1")
    connections[fields.numbers("conn", "I")[0]] = topic


def _messages(file: BinaryIO, lost: Complain) -> Iterator[tuple[Topic, int, bytes | memoryview]]:
    connections, orphans = _index(file)[0], 0
    closed, size = bool(connections), file.seek(0, 2)
    start = file.seek(len(MAGIC))
    while start < size:
        try:
            for fields, data in _unpack(file):
                if fields.kind == _CONNECTION:
                    _connect(connections, fields, data)
                elif fields.kind == _MESSAGE:
                    seconds, nanoseconds = fields.numbers("time", "II")
                    if topic := connections.get(fields.numbers("conn", "I")[0]):
                        yield topic, seconds * 10**9 + nanoseconds, data
                    else:
                        orphans += 1
        except DamageError as error:
            if not skip_damage(file, start, _CHUNK_START, error, lost):
                break
        start = file.tell()
    else:
        if not closed:
            lost("it was not closed; whatever was recorded last is lost")
    if orphans:
        lost(f"{orphans} messages are lost, as the record that names their topic is")


def _read_record(file: BinaryIO) -> tuple[_Fields, bytes, int]:
    """Give a record's header, as much of its data as there is, and the length it claims."""
    fields = _Fields(read_up_to(file, *Cursor(file.read(4)).numbers("I")))
    (length,) = Cursor(file.read(4)).numbers("I")
    return fields, read_up_to(file, length), length


def _unpack(file: BinaryIO) -> Iterator[tuple[_Fields, bytes | memoryview]]:
    """Give the next record or, if it is a chunk, the records in it."""
    fields, data, length = _read_record(file)
    if fields.kind == _CHUNK:
        # The recorder fills in a chunk's length last, so the one it died in claims to be empty.
        data = data if length else file.read(MAX_RECORD_BYTES)
        records = Cursor(decompress(data, fields.text("compression")))
        if len(data) == length and len(records.rest) != fields.numbers("size", "I")[0]:
            raise DamageError("a chunk has the wrong size")
        while records.rest:
            yield _Fields(records.sized()), records.sized()
    if len(data) < length:
        raise DamageError("a record is cut short")
    yield fields, data
