"""The seam between models and methods: masks in, class scores out."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

import numpy as np

from ..arrays import Array

if TYPE_CHECKING:
    from torch import nn

_GROUP = 5  # clusters per lookup table


class Masks:
    """S perturbed samples: `keep` (S, C) says which clusters each one keeps, at least one."""

    def __init__(self, keep: Array) -> None:
        self.keep = keep

    def __len__(self) -> int:
        return len(self.keep)

    def maximum(self, values: Array) -> Array:
        """Give, for each mask, the maximum (S, D) of `values` (C, D) over the kept clusters."""
        if len(self) <= 4 * _GROUP:  # too few to repay the tables
            return np.array([values[keep].max(axis=0, initial=-np.inf) for keep in self.keep])
        result = np.full((len(self), values.shape[1]), -np.inf, values.dtype)
        for start in range(0, len(values), _GROUP):
            keep = self.keep[:, start : start + _GROUP]
            table = subset_maxima(values[start : start + _GROUP])
            np.maximum(result, table.take(keep @ (1 << np.arange(keep.shape[1])), 0), out=result)
        return result


def subset_maxima(values: Array) -> Array:
    """Give the maximum of every subset of the rows (C, D); bit c of a result's row selects c."""
    table = np.empty((1 << len(values), values.shape[1]), values.dtype)
    table[0] = -np.inf
    for bit, row in enumerate(values):
        np.maximum(table[: 1 << bit], row, out=table[1 << bit : 2 << bit])
    return table


Scorer = Callable[[Masks], "Array"]
"""Gives the logits (S, K) of the object with only each mask's clusters left."""


class Encoded(Protocol):
    """One object after all the work that its perturbed samples share."""

    @property
    def logits(self) -> Array:
        """Give the logits (K,) of the whole object."""

    def scorer(self, cluster_of_point: Array, clusters: int) -> Scorer:
        """Prepare to score masks over clusters, none of them empty."""


class Network(Protocol):
    """A classifier of preprocessed points."""

    def encode(self, inputs: Array) -> Encoded:
        """Take in one object, (N, 3 + fields) float32."""

    def to_torch(self) -> nn.Module:
        """Give a module from (B, N, 3 + fields) to logits (B, K)."""
