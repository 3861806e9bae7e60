"""Reading rosbag2's sqlite3 files, including what a crash left in a journal."""

from __future__ import annotations

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from .storage import Complain, Stored, Topic, ignore

MAGIC = b"SQLite format 3\0"
# sqlite3 reports a damaged length as a MemoryError, and quotes damaged text in its messages.
_DAMAGE = (sqlite3.Error, MemoryError, UnicodeDecodeError)
_PATIENCE = 256  # unreadable rows in a run before the search for a readable one takes strides
_LAST_ID = 2**40


def topics(path: Path) -> dict[Topic, int]:
    """Count each topic's messages. In a damaged file, every count is 0."""
    known: dict[int, Topic] = {}
    counts: dict[int, int] = {}
    with suppress(*_DAMAGE), _opened(path, ignore) as database:
        known = _topics(database)
        counts = dict(database.execute("SELECT topic_id, count(*) FROM messages GROUP BY 1"))
    return {topic: counts.get(number, 0) for number, topic in known.items()}


def messages(path: Path, names: Collection[str], lost: Complain) -> Iterator[Stored]:
    """Give the intact messages of the named topics."""
    try:
        with _opened(path, lost) as database:
            known = _topics(database)
            others = [number for number, topic in known.items() if topic.name not in names]
            for row, number, log_time_ns, data in _rows(database, others, lost):
                if number in known and isinstance(log_time_ns, int) and isinstance(data, bytes):
                    yield Stored(known[number], log_time_ns, data)
                else:
                    lost(f"row {row} is damaged")
    except _DAMAGE as error:
        lost(f"its tables cannot be read ({error})")


def _topics(database: sqlite3.Connection) -> dict[int, Topic]:
    rows = database.execute("SELECT id, name, type, serialization_format FROM topics")
    return {number: Topic.of(*map(str, texts)) for number, *texts in rows if type(number) is int}


def _rows(database: sqlite3.Connection, others: list[int], lost: Complain) -> Iterator[Any]:
    """Give the rows of all but the `others` topics in id order, stepping over damaged ones."""
    query = (
        "SELECT id, topic_id, timestamp, data FROM messages "
        f"WHERE topic_id NOT IN ({','.join(map(str, others))}) AND id BETWEEN ? AND ? ORDER BY id"
    )
    start, failures, complained = 0, 0, False
    while start < _LAST_ID:
        # After a failure one row is asked for: Python 3.10 drops the row before a damaged one.
        for end in (_LAST_ID, start):
            with suppress(*_DAMAGE):
                for row in database.execute(query, (start, end)):
                    if isinstance(row[0], int) and row[0] >= start:
                        start, failures = row[0] + 1, 0
                        yield row
                if end == _LAST_ID:
                    return
        if not complained:
            lost(f"some rows from {max(start, 1)} on are damaged or missing")
        failures, complained = failures + 1, True
        if start <= end:
            start += 1 << max(failures - _PATIENCE, 0)


@contextmanager
def _opened(path: Path, lost: Complain) -> Iterator[sqlite3.Connection]:
    """Open the file untouched, or a copy where SQLite must replay a journal."""
    with path.open("rb") as file:
        header, size = file.read(100), file.seek(0, 2)
    page = max(int.from_bytes(header[16:18], "little") << 8, 512)
    sides = [Path(f"{path}{suffix}") for suffix in ("-wal", "-journal")]
    journals = [side for side in sides if side.exists() and side.stat().st_size]
    if not journals and size < (expected := page * int.from_bytes(header[28:32], "big")):
        lost(f"it is cut short, at byte {size:,} of {expected:,}")
    with ExitStack() as stack:
        uri = f"{path.resolve().as_uri()}?immutable=1"
        if journals or size % page:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="lime3d-")))
            for source in (path, *journals):
                shutil.copyfile(source, folder / source.name)
            # SQLite would fill a cut page with zeros, and pass them off as data.
            os.truncate(folder / path.name, size - size % page)
            uri = (folder / path.name).as_uri()
        database = stack.enter_context(
            closing(sqlite3.connect(uri, uri=True, check_same_thread=False))
        )
        database.text_factory = lambda data: data.decode(errors="replace")
        database.execute("PRAGMA writable_schema = ON")  # lets a cut file be opened
        yield database
