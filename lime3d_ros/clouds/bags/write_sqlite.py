"""Writing rosbag2's sqlite3 storage. Each message is a transaction, so a kill loses one at most."""

from __future__ import annotations

import sqlite3
from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from .storage import Topic

# Humble's tables, and those that later distributions added for message definitions.
_SET_UP = """
PRAGMA page_size = 16384;
PRAGMA synchronous = OFF;
CREATE TABLE schema(schema_version INTEGER PRIMARY KEY, ros_distro TEXT NOT NULL);
CREATE TABLE metadata(
  id INTEGER PRIMARY KEY, metadata_version INTEGER NOT NULL, metadata TEXT NOT NULL);
CREATE TABLE topics(
  id INTEGER PRIMARY KEY, name TEXT NOT NULL, type TEXT NOT NULL,
  serialization_format TEXT NOT NULL, offered_qos_profiles TEXT NOT NULL,
  type_description_hash TEXT NOT NULL);
CREATE TABLE message_definitions(
  id INTEGER PRIMARY KEY, topic_type TEXT NOT NULL, encoding TEXT NOT NULL,
  encoded_message_definition TEXT NOT NULL, type_description_hash TEXT NOT NULL);
CREATE TABLE messages(
  id INTEGER PRIMARY KEY, topic_id INTEGER NOT NULL, timestamp INTEGER NOT NULL,
  data BLOB NOT NULL);
CREATE INDEX timestamp_idx ON messages (timestamp ASC);
INSERT INTO schema VALUES (4, 'humble')
"""


class SqliteFile:
    """One storage file."""

    SUFFIX = ".db3"

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self._path = path
        connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self._database = stack.enter_context(closing(connection))
        for statement in _SET_UP.split(";"):
            self._execute(statement)

    def add_topic(self, number: int, topic: Topic, definition: str, type_hash: str) -> None:
        """Declare a topic."""
        row = (number, topic.name, topic.type_name, topic.encoding, type_hash)
        self._execute("INSERT INTO topics VALUES (?, ?, ?, ?, '', ?)", *row)
        described = (number, topic.type_name, definition, type_hash)
        self._execute("INSERT INTO message_definitions VALUES (?, ?, 'ros2msg', ?, ?)", *described)

    def write(self, number: int, log_time_ns: int, data: bytes) -> None:
        """Append a message."""
        self._execute("INSERT INTO messages VALUES (NULL, ?, ?, ?)", number, log_time_ns, data)

    def finish(self, counts: Mapping[Topic, int], span: range) -> None:
        """Do nothing: the file is whole after every message."""

    def _execute(self, statement: str, *values: Any) -> None:
        try:
            self._database.execute(statement, values)
        except sqlite3.OperationalError as error:
            raise OSError(f"{self._path}: {error}") from error
