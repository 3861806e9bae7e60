"""The clouds of a bag's topic, or of a folder of scans, one at a time."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...errors import CloudError
from ..cloud import Cloud
from ..files import READERS, cloud_files, load_cloud
from ..pointcloud2 import POINT_CLOUD, decode, stamp_ns_of
from .bag import Bag, Problems, is_bag
from .messages import deserialize
from .storage import Stored

FOLDER_FRAME = "lidar"
FOLDER_PERIOD_NS = 100_000_000
_OUR_OUTPUT = "explanation_cloud"


@dataclass(frozen=True)
class Scan:
    """One cloud of a recording, not yet decoded. Its `source` is a message or a file."""

    stamp_ns: int
    frame_id: str
    log_time_ns: int
    source: Stored | Path = field(repr=False)

    def message(self) -> Any:
        """Give the PointCloud2 in its original layout, or None for a file."""
        return None if isinstance(self.source, Path) else deserialize(self.source)

    def cloud(self) -> Cloud:
        """Decode the cloud, or raise `CloudError`."""
        return load_cloud(self.source) if isinstance(self.source, Path) else decode(self.message())


class Recording:
    """Scans that can be iterated any number of times. `problems` is complete after one pass.

    `files` are what is read. `count` is the number of scans that an index promises, or 0.
    """

    def __init__(self, path: Path, topic: str = "") -> None:
        self.bag = Bag(path) if is_bag(path) else None
        self.path = self.bag.path if self.bag else path
        if self.bag:
            self.topic, self.problems = _cloud_topic(self.bag, topic), self.bag.problems
            self.files = self.bag.files
            self.count = sum(n for found, n in self.bag.topics.items() if found.name == self.topic)
        else:
            self.topic, self.problems, self.files = "", Problems(), _scan_files(path)
            self.count = len(self.files)

    def __iter__(self) -> Iterator[Scan]:
        if self.bag is None:
            for index, file in enumerate(self.files):
                yield Scan(index * FOLDER_PERIOD_NS, FOLDER_FRAME, index * FOLDER_PERIOD_NS, file)
            return
        for number, stored in enumerate(self.bag.messages([self.topic])):
            try:
                if stored.topic.type_name != POINT_CLOUD:
                    raise CloudError(f"it is a {stored.topic.type_name}")
                message = deserialize(stored)
            except CloudError as error:
                self.problems.add(f"Message {number} of {self.topic} is lost: {error}.")
                continue
            yield Scan(stamp_ns_of(message), message.header.frame_id, stored.log_time_ns, stored)


def open_recording(path: str | os.PathLike[str], topic: str = "") -> Recording:
    """Open a bag of any kind, a folder of scans or a cloud file. Nothing in it is ever changed.

    A bag's `topic` may be left out if it has just one of type PointCloud2.
    """
    path = Path(path).expanduser()
    try:
        path.stat()
        return Recording(path, topic)
    except OSError as error:
        raise CloudError(f"{path}: {error.strerror or error}") from error


def _scan_files(path: Path) -> list[Path]:
    if not path.is_dir():
        if path.suffix.lower() not in READERS:
            raise CloudError(
                f"{path}: neither a bag (.mcap, .db3, .bag) nor a cloud ({', '.join(READERS)})"
            )
        return [path]
    if not (files := cloud_files(path)):
        inner = sorted(p.name for p in path.iterdir() if p.is_dir() and not p.name.startswith("."))
        hint = f"; did you mean a folder in it ({', '.join(inner[:5])})?" if inner else ""
        raise CloudError(f"{path}: the folder holds neither a bag nor cloud files{hint}")
    # Beside scans in a binary format, text files are notes or ground truth.
    binary = [file for file in files if READERS[file.suffix.lower()] is not READERS[".txt"]]
    return binary or files


def _cloud_topic(bag: Bag, wanted: str) -> str:
    """Choose the topic, or list the choices."""
    topics = sorted(bag.topics)
    clouds = [topic for topic in topics if topic.type_name == POINT_CLOUD]
    if wanted:
        named = [topic for topic in topics if topic.name.lstrip("/") == wanted.lstrip("/")]
        if chosen := next((topic for topic in named if topic in clouds), None):
            return chosen.name
        fault = f"{wanted} is a {named[0].type_name}" if named else f"there is no topic {wanted}"
    else:
        filled = [topic for topic in clouds if bag.topics[topic]] or clouds
        inputs = [topic for topic in filled if not topic.name.endswith(_OUR_OUTPUT)] or filled
        if len({topic.name for topic in inputs}) == 1:
            return inputs[0].name
        fault = "choose a topic" if clouds else "it holds no PointCloud2"
    if clouds:
        choices = ", ".join(dict.fromkeys(topic.name for topic in clouds))
        raise CloudError(f"{bag.path}: {fault}; its PointCloud2 topics are: {choices}")
    listed = ", ".join(f"{topic.name} ({topic.type_name})" for topic in topics)
    hint = ". Play raw packets through the sensor's driver, and record its clouds"
    raw = any(word in listed.lower() for word in ("packet", "velodynescan", "pandarscan"))
    raise CloudError(f"{bag.path}: {fault}; its topics are: {listed}{hint if raw else ''}")
