"""Signs that a cloud is not what the pipeline was told it is. Nodes and `doctor` report them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..arrays import Array
from ..clouds.axes import TO_Z_UP
from ..clouds.segments import ID_FIELDS, is_scan, width_m

_SAMPLE = 2000
_WIDEST_SCENE_M = 600.0
_LARGE_BYTES = 256_000
BEST_EFFORT_FIX = (
    "large best-effort clouds are lost in transport: make the publisher reliable, "
    "or enlarge the DDS buffers (net.core.rmem_max and the shared-memory segment)"
)


def cloud_findings(points: Array, kind: str, up: str) -> dict[str, str]:
    """Check valid points (N, 3) that are used as a `scan`, as `segments` or as one `object`."""
    sample = points[:: max(1, len(points) // _SAMPLE), :3]
    if len(sample) < 20:
        return {}
    extents = np.ptp(np.percentile(sample, [5, 95], axis=0), axis=0)
    if extents.max() > _WIDEST_SCENE_M or (kind == "object" and np.sort(extents)[0] > 40):
        return {
            "unit": f"the cloud is {extents.max():.0f} units wide, so it is not in metres; "
            "scale it to metres"
        }
    if kind == "object":
        if not is_scan(points):
            return {}
        return {
            "scan_as_object": f"a cloud {width_m(sample):.0f} m wide with no id field "
            f"({', '.join(ID_FIELDS)}) is taken as one object; if it is a whole scan, launch "
            "with points_topic instead of segments_topic, or else set id_field"
        }
    if extents.max() > 10 and (likely := _likely_up(sample, extents, kind, up)) != up:
        return {"up_axis": f"the cloud looks {likely}, but up is {up}; set up to {likely}"}
    return {}


def _likely_up(sample: Array, extents: Array, kind: str, up: str) -> str:
    """Guess from a scene's shape: it is flat, and in a scan the ground is its densest layer."""
    declared = TO_Z_UP[up][:, 2]
    axis = int(np.abs(declared).argmax())
    if extents[axis] > 3 * extents.min():
        axis = int(extents.argmin())
    elif kind != "scan":
        return up
    heights = sample[:, axis]
    low, high = np.percentile(heights, [2, 98])
    bottom, top = (np.mean(abs(heights - end) < 0.2 * (high - low)) for end in (low, high))
    if declared[axis]:
        ceiling, floor = (top, bottom) if declared[axis] > 0 else (bottom, top)
        if not (ceiling > 0.4 and ceiling > 3 * floor):
            return up
    return f"{'xyz'[axis]}_{'up' if bottom > top else 'down'}"


def loss_findings(stamps_ns: Sequence[int], size_bytes: int) -> dict[str, str]:
    """Check the stamps of consecutive clouds from a best-effort publisher for gaps."""
    gaps = [later - earlier for earlier, later in pairwise(stamps_ns) if later > earlier]
    if size_bytes < _LARGE_BYTES or len(gaps) < 3 or np.mean(gaps) < 1.4 * min(gaps):
        return {}
    lost = 1 - min(gaps) / np.mean(gaps)
    return {"lost": f"{lost:.0%} or more of the clouds are missing; {BEST_EFFORT_FIX}"}


def model_mismatch(classifier_id: str, explainer_id: str) -> str:
    """Word the finding that the two nodes run different models."""
    return (
        f"the classifier runs model {classifier_id[:12]} and the explainer {explainer_id[:12]}; "
        "give both the same model parameter"
    )
