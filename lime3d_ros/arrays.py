"""The array type of every signature. Shapes stand in the docstrings."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"


def take_rows(points: Array, rows: Array) -> Array:
    """Return `points[rows]` with each column contiguous, which makes column arithmetic fast."""
    if points.flags.f_contiguous:
        return points.T.take(rows, axis=1).T
    return np.asfortranarray(points[rows])
