"""A bag of any format, as topics and serialised messages."""

from __future__ import annotations

import re
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from ...errors import CloudError
from ..files import in_numeric_order
from . import read_mcap, read_ros1, read_sqlite
from .compression import ZSTD_MAGIC, decompress_file
from .metadata import NAME, Metadata, read_metadata
from .storage import Complain, Storage, Stored, ignore

_STORAGES: dict[str, Storage] = {".mcap": read_mcap, ".db3": read_sqlite, ".bag": read_ros1}
_FILE_NAME = re.compile(r"(?P<stem>[^.].*?)(?P<kind>\.mcap|\.db3|\.bag)(\.zstd?|\.active)?", re.I)
_MOST_PROBLEMS = 50


class Problems(list[str]):
    """Sentences on what was lost. However bad the damage, the list stays short."""

    def add(self, sentence: str) -> None:
        """Note a loss, once."""
        if len(self) >= _MOST_PROBLEMS:
            sentence = "There is more damage than is listed here."
        if sentence not in self:
            self.append(sentence)


class Bag:
    """A rosbag2 folder or its metadata.yaml, or one MCAP, sqlite3 or ROS 1 file.

    `topics` gives each topic's messages as far as the metadata or an index counts them.
    `problems` is complete once `messages` is exhausted.
    """

    def __init__(self, path: Path) -> None:
        path = path.parent if path.name == NAME else path
        self.path, self.problems = path, Problems()
        self._claimed = read_metadata(path) if path.is_dir() else Metadata()
        self.files = _storage_files(path, self._claimed) if path.is_dir() else [path]
        if not self.files:
            raise CloudError(f"{path}: the bag has no .mcap or .db3 file")
        self._note_missing_files()
        self.topics = Counter(self._claimed.counts)
        for file in self.files:
            if not (self._claimed.counts and file.name in self._claimed.files):
                with _opened(file, ignore) as (storage, plain):
                    self.topics.update(storage.topics(plain) if storage else {})
        if not self.topics:
            raise CloudError(f"{path}: no topic can be read; it is empty, damaged or not a bag")

    def messages(self, names: Collection[str]) -> Iterator[Stored]:
        """Give every intact message of the named topics, in the order they were recorded."""
        read: Counter[str] = Counter()
        for file in self.files:

            def lost(phrase: str, file: Path = file) -> None:
                self.problems.add(f"{file.name}: {phrase}.")

            with _opened(file, lost) as (storage, plain):
                for stored in storage.messages(plain, names, lost) if storage else ():
                    read[stored.topic.name] += 1
                    yield stored
        for topic, count in self.topics.items():
            if topic.name in names and read[topic.name] < count:
                self.problems.add(
                    f"{read[topic.name]} of the {count} messages of {topic.name} could be read."
                )

    def _note_missing_files(self) -> None:
        present = {_plain_name(file.name) for file in self.files}
        wanted = [_plain_name(name) for name in self._claimed.files]
        if not wanted and self.path.is_dir():
            # Without a list, a split file is missed by the file that follows it.
            parts = filter(None, (re.fullmatch(r"(.*_)(\d{1,4})(\.\w+)", n) for n in present))
            wanted = sorted(f"{m[1]}{int(m[2]) - 1}{m[3]}" for m in parts if m[2][0] != "0")
            wanted = wanted if len(present) > 1 else []
        for name in wanted:
            if name not in present:
                self.problems.add(f"{name} is missing from the bag.")


def is_bag(path: Path) -> bool:
    """Say whether a file is named like a bag, or a folder holds one."""
    if not path.is_dir():
        return path.name == NAME or bool(_FILE_NAME.fullmatch(path.name))
    return (path / NAME).exists() or any(_FILE_NAME.fullmatch(p.name) for p in path.iterdir())


def _plain_name(name: str) -> str:
    parts = _FILE_NAME.fullmatch(name)
    return parts["stem"] + parts["kind"] if parts else name


def _storage_files(folder: Path, claimed: Metadata) -> list[Path]:
    """List the files in numeric order. Playing a compressed bag leaves a second copy of each."""
    files = [path for path in folder.iterdir() if _FILE_NAME.fullmatch(path.name)]
    files.sort(key=lambda path: (path.name in claimed.files, -len(path.name)))
    return in_numeric_order({_plain_name(path.name): path for path in files}.values())


@contextmanager
def _opened(file: Path, lost: Complain) -> Iterator[tuple[Storage | None, Path]]:
    """Give a file's reader, and the file or its decompressed copy."""
    with file.open("rb") as stream:
        start = stream.read(16)
    if start.startswith(ZSTD_MAGIC):
        with tempfile.TemporaryDirectory(prefix="lime3d-") as folder:
            plain = Path(folder) / _plain_name(file.name)
            decompress_file(file, plain, lost)
            with _opened(plain, lost) as opened:
                yield opened
        return
    by_content = (storage for storage in _STORAGES.values() if start.startswith(storage.MAGIC))
    storage = next(by_content, _STORAGES.get(Path(_plain_name(file.name)).suffix.lower()))
    if not start or storage is None:
        lost("it is not a bag" if start else "it is empty")
    yield storage if start else None, file
