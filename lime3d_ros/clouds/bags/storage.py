"""What the storage formats have in common."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

MAX_RECORD_BYTES = 2**30
Complain = Callable[[str], None]
"""Takes a phrase that says what part of a file was lost."""


class DamageError(Exception):
    """Some bytes of a bag are not what its format prescribes."""


@dataclass(frozen=True, order=True)
class Topic:
    """A topic, its type in ROS 2's spelling, and its `encoding`: `cdr` or `ros1`."""

    name: str
    type_name: str
    encoding: str = "cdr"

    @classmethod
    def of(cls, name: str, type_name: str, encoding: str) -> Topic:
        """Build from a type name in either ROS's spelling."""
        if type_name.count("/") == 1:
            type_name = type_name.replace("/", "/msg/")
        return cls(name, type_name, encoding or "cdr")


class Stored(NamedTuple):
    """One serialised message."""

    topic: Topic
    log_time_ns: int
    data: bytes


class Storage(Protocol):
    """The reader of one format. It reads all that is intact, and changes nothing."""

    MAGIC: bytes

    def topics(self, path: Path) -> dict[Topic, int]:
        """Count each topic's messages, from the index where there is one."""

    def messages(self, path: Path, names: Collection[str], lost: Complain) -> Iterator[Stored]:
        """Give the messages of the named topics in the order they were written."""


def ignore(_: str) -> None:
    """Drop a complaint that reading the messages will repeat."""
