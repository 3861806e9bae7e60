"""Writing a rosbag2 folder that Humble and every later distribution read."""

from __future__ import annotations

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ...errors import CloudError, SettingsError
from ...writing import replacing
from .messages import serialize, typestore
from .metadata import NAME, metadata_text
from .storage import Topic
from .write_mcap import McapFile
from .write_sqlite import SqliteFile

STORAGES: dict[str, type[McapFile | SqliteFile]] = {"mcap": McapFile, "sqlite3": SqliteFile}


class BagWriter:
    """A context manager that makes a new bag. A message survives a kill once it is written.

    After a failed write the bag is left unclosed, so that no reader takes it for whole.
    """

    def __init__(self, path: str | os.PathLike[str], storage: str = "mcap") -> None:
        if storage not in STORAGES:
            raise SettingsError(f"storage must be one of {', '.join(STORAGES)}, not {storage!r}")
        self.path, self._storage = Path(path).expanduser(), storage
        self._name = self.path.resolve().name.lstrip(".") + "_0" + STORAGES[storage].SUFFIX
        self._counts: dict[Topic, int] = {}
        self._span = range(0)
        self._intact = True

    def __enter__(self) -> BagWriter:
        self._types = typestore()
        if self.path.exists() and (not self.path.is_dir() or any(self.path.iterdir())):
            raise CloudError(f"{self.path} exists, and a bag is never overwritten")
        self.path.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            self._file = STORAGES[self._storage](self.path / self._name, stack)
            self._stack = stack.pop_all()
        return self

    def write(self, topic: str, message: Any, log_time_ns: int) -> None:
        """Append a message that `messages.build` made."""
        self.write_serialized(topic, message.__msgtype__, serialize(message), log_time_ns)

    def write_serialized(self, topic: str, type_name: str, data: bytes, log_time_ns: int) -> None:
        """Append CDR bytes of a standard type or one of ours."""
        key = Topic.of(topic, type_name, "cdr")
        if key.type_name not in self._types.fielddefs:
            raise CloudError(f"{topic}: there is no definition of {type_name} to put in the bag")
        intact, self._intact = self._intact, False
        if key not in self._counts:
            definition, _ = self._types.generate_msgdef(key.type_name, ros_version=2)
            type_hash = self._types.hash_rihs01(key.type_name)
            self._file.add_topic(len(self._counts) + 1, key, definition, type_hash)
            self._counts[key] = 0
        self._file.write(list(self._counts).index(key) + 1, log_time_ns, data)
        first = min(self._span.start, log_time_ns) if any(self._counts.values()) else log_time_ns
        self._span = range(first, max(self._span.stop, log_time_ns))
        self._counts[key] += 1
        self._intact = intact

    def __exit__(self, *_: object) -> None:
        with self._stack:
            if not self._intact:
                return
            self._file.finish(self._counts, self._span)
        text = metadata_text(self._name, self._storage, self._counts, self._span)
        with replacing(self.path / NAME) as partial:
            partial.write_text(text, "utf-8")
