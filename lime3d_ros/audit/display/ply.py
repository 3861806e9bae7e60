"""An explained frame as a PLY file, for CloudCompare, MeshLab and Open3D."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...pipeline.labelling import LabelledFrame
from ...pipeline.outcome import Outcome
from ...pipeline.overlay import channels, overlay
from ...writing import replacing

_TYPE_NAMES = {"<f8": "double", "<f4": "float", "|u1": "uchar", "<u4": "uint"}


def save_ply(path: Path, frame: LabelledFrame, outcomes: Sequence[Outcome]) -> None:
    """Write the objects' points, in the input's frame and precision, with the overlay's fields."""
    fields, points = overlay(frame, outcomes).records, frame.segments.points
    columns = {
        **dict(zip("xyz", points.T.astype(points.dtype.newbyteorder("<")), strict=False)),
        **dict(zip(("red", "green", "blue"), channels(fields["rgb"]).T, strict=True)),
        "attribution": fields["attribution"],
        "segment_id": fields["segment_id"],
    }
    header = [
        "ply",
        "format binary_little_endian 1.0",
        "comment lime3d_ros explanation, version 1",
        f"element vertex {len(points)}",
        *(f"property {_TYPE_NAMES[values.dtype.str]} {name}" for name, values in columns.items()),
        "end_header\n",
    ]
    with replacing(path) as partial:
        body = np.rec.fromarrays(list(columns.values())).tobytes()
        partial.write_bytes("\n".join(header).encode() + body)
