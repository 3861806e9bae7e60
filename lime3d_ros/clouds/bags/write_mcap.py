"""Writing indexed MCAP.

The mcap library's writer holds back a chunk, which a kill loses, and keeps its index in memory.
Here each message is a chunk that goes straight to the file, and the index waits on disk.
"""

from __future__ import annotations

import shutil
import tempfile
import zlib
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ...extras import require
from .read_mcap import MAGIC
from .storage import Topic


class McapFile:
    """One storage file."""

    SUFFIX = ".mcap"

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self._records = require("mcap.records", "Writing a bag")
        self._builder = require("mcap.data_stream", "Writing a bag").RecordBuilder()
        self._file = stack.enter_context(path.open("xb"))
        self._index = stack.enter_context(tempfile.TemporaryFile(dir=path.parent))  # noqa: SIM115
        self._schemas: list[Any] = []
        self._channels: list[Any] = []
        self._file.write(MAGIC + self._bytes(self._records.Header("ros2", "lime3d_ros")))

    def add_topic(self, number: int, topic: Topic, definition: str, type_hash: str) -> None:
        """Declare a topic."""
        schema = self._records.Schema(
            id=number, name=topic.type_name, encoding="ros2msg", data=definition.encode()
        )
        channel = self._records.Channel(
            id=number,
            topic=topic.name,
            message_encoding=topic.encoding,
            metadata={"offered_qos_profiles": "", "topic_type_hash": type_hash},
            schema_id=number,
        )
        self._schemas.append(schema)
        self._channels.append(channel)
        self._file.write(self._bytes(schema, channel))

    def write(self, number: int, log_time_ns: int, data: bytes) -> None:
        """Append a message."""
        records, start = self._records, self._file.tell()
        message = self._bytes(
            records.Message(
                channel_id=number,
                log_time=log_time_ns,
                publish_time=log_time_ns,
                sequence=0,
                data=data,
            )
        )
        common = {
            "compression": "",
            "message_start_time": log_time_ns,
            "message_end_time": log_time_ns,
            "uncompressed_size": len(message),
        }
        chunk = records.Chunk(data=message, uncompressed_crc=zlib.crc32(message), **common)
        length = self._file.write(self._bytes(chunk))
        offsets = self._bytes(records.MessageIndex(number, [(log_time_ns, 0)]))
        entry = records.ChunkIndex(
            chunk_start_offset=start,
            chunk_length=length,
            compressed_size=len(message),
            message_index_offsets={number: start + length},
            message_index_length=self._file.write(offsets),
            **common,
        )
        self._index.write(self._bytes(entry))
        self._file.flush()

    def finish(self, counts: Mapping[Topic, int], span: range) -> None:
        """Write the summary."""
        records, file, total = self._records, self._file, sum(counts.values())
        statistics = records.Statistics(
            attachment_count=0,
            channel_count=len(counts),
            channel_message_counts=dict(enumerate(counts.values(), 1)),
            chunk_count=total,
            message_count=total,
            message_start_time=span.start,
            message_end_time=span.stop,
            metadata_count=0,
            schema_count=len(counts),
        )
        file.write(self._bytes(records.DataEnd(0)))
        start = file.tell()
        file.write(self._bytes(*self._schemas, *self._channels, statistics))
        self._index.seek(0)
        shutil.copyfileobj(self._index, file)
        footer = records.Footer(summary_start=start, summary_offset_start=0, summary_crc=0)
        file.write(self._bytes(footer) + MAGIC)

    def _bytes(self, *records: Any) -> bytes:
        for record in records:
            record.write(self._builder)
        return self._builder.end()
