"""The vertices of PLY files. Open3D is no use here: it drops ids typed `uint` or `short`."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..errors import CloudError
from .cloud import Cloud
from .records import header_lines, read_records
from .text import column_name

_ORDER_OF = {"ascii": "<", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPE_OF = {
    name: code
    for names, code in (
        ("char int8", "i1"),
        ("uchar uint8", "u1"),
        ("short int16", "i2"),
        ("ushort uint16", "u2"),
        ("int int32", "i4"),
        ("uint uint32", "u4"),
        ("float float32", "f4"),
        ("double float64", "f8"),
    )
    for name in names.split()
}


def read_ply(path: Path) -> Cloud:
    """Read the vertices of a text or binary PLY file."""
    storage = ""
    elements: list[list[str]] = []
    properties: list[list[str]] = []
    with path.open("rb") as file:
        for key, *words in header_lines(file, "end_header"):
            if key == "format" and words:
                storage = words[0]
            elif key == "element":
                elements.append(words)
            elif key == "property" and len(elements) == 1:
                properties.append(words)
        if storage not in _ORDER_OF:
            raise CloudError(f"the PLY format is {storage!r}, not one of {', '.join(_ORDER_OF)}")
        match elements:
            case [["vertex", count], *_] if count.isdecimal() and len(count) < 20 and properties:
                pass
            case _:
                raise CloudError(
                    "the first PLY element must be 'vertex', with a count and properties"
                )
        for words in properties:
            if len(words) != 2 or words[0] not in _TYPE_OF:
                raise CloudError(f"vertex property {' '.join(words)!r} is not a single number")
        dtype = np.dtype(
            [("", _ORDER_OF[storage] + _TYPE_OF[kind], (1,)) for kind, _ in properties]
        )
        names = [column_name(name) for _, name in properties]
        return read_records(file, int(count), names, dtype, text=storage == "ascii")
