"""The array type of every signature, and two ways to lay out points for speed."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"

# Freeing one large block makes glibc keep freed memory up to that size. Otherwise it returns each
# temporary of a few hundred kB to the kernel, and the page faults cost as much as the arithmetic.
np.empty(2**24, np.uint8)


def take_rows(points: Array, rows: Array) -> Array:
    """Return `points[rows]` with each column contiguous, which makes column arithmetic fast."""
    if points.flags.f_contiguous:
        return points.T.take(rows, axis=1).T
    return np.asfortranarray(points[rows])


class Runs:
    """Objects laid end to end along the last axis, so that one numpy call serves them all."""

    def __init__(self, counts: Sequence[int]) -> None:
        edges = [0, *accumulate(counts)]
        self.counts, self.starts = np.array(counts), np.array(edges[:-1])
        self.slices = [slice(*ends) for ends in pairwise(edges)]

    def join(self, parts: Sequence[Array], dtype: Any = None) -> Array:
        """Lay parts (..., count) end to end, in a new array whose last axis is contiguous."""
        joined = np.empty((*parts[0].shape[:-1], self.slices[-1].stop), dtype or parts[0].dtype)
        return np.concatenate(parts, axis=-1, out=joined)

    def reduce(self, operation: np.ufunc, values: Array) -> Array:
        """Reduce values (..., N) to one per run (..., K)."""
        return operation.reduceat(values, self.starts, axis=-1)

    def spread(self, values: Array) -> Array:
        """Repeat values (..., K) over their runs. A single run is left to broadcast."""
        return values if len(self.slices) == 1 else values.repeat(self.counts, axis=-1)
