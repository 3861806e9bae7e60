"""Decompressing with a cap on the output, keeping whatever precedes any damage."""

from __future__ import annotations

import bz2
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...extras import require
from .storage import MAX_RECORD_BYTES, Complain, DamageError

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_PIECE_BYTES = 2**17


def decompress(data: bytes, codec: str) -> bytes:
    """Expand a chunk or a message. The caller checks the size, as cut data expands to less."""
    if codec in ("", "none"):
        return data
    whole = io.BytesIO()
    try:
        for piece in _pieces(io.BytesIO(data), codec):
            whole.write(piece)
            if whole.tell() > MAX_RECORD_BYTES:
                raise DamageError(f"it expands past the limit of {MAX_RECORD_BYTES:,} bytes")
    except EOFError:
        pass
    return whole.getvalue()


def decompress_file(source: Path, target: Path, lost: Complain) -> None:
    """Expand a zstd file as far as it is intact."""
    with source.open("rb") as packed, target.open("wb") as plain:
        try:
            plain.writelines(_pieces(packed, "zstd"))
        except DamageError as error:
            lost(f"{error}; all after byte {plain.tell():,} of its content is lost")


def _pieces(packed: Any, codec: str) -> Iterator[bytes]:
    if codec == "zstd":
        zstandard = require("zstandard", "Reading a compressed bag")
        reader = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
        errors = (zstandard.ZstdError,)
    elif codec == "lz4":
        reader = require("lz4.frame", "Reading a compressed bag").open(packed)
        errors = (RuntimeError,)
    elif codec == "bz2":
        reader, errors = bz2.BZ2File(packed), (OSError,)
    else:
        raise DamageError(f"its compression {codec!r} is unknown")
    try:
        yield from iter(lambda: reader.read(_PIECE_BYTES), b"")
    except errors as error:
        raise DamageError(f"its {codec} data is damaged") from error
