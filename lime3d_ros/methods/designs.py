"""Which masks LIME scores: balanced blocks, coin flips, or all there are.

Masks come in blocks. A block depends only on the clusters, the seed and its own number, so
more samples extend fewer. `RandomState` draws them because numpy never changes its stream.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..model.masks import Masks, subset_maxima
from .cache import ArrayCache

_ALWAYS_ENUMERATED = 4  # clusters: a block or two would already be every mask
_MOST_ENUMERATED = 12
_SHORT_BUFFER = 128
_PIECE = 256  # samples scored at once, which keeps their features in the processor's cache


def block_size(clusters: int) -> int:
    """Count the samples of one block: twice the next power of two."""
    return 2 << (clusters - 1).bit_length()


@dataclass(frozen=True)
class Design:
    """A set of masks. `kind` is balanced, independent, or exhaustive (one block of them all)."""

    kind: str
    clusters: int
    blocks: int
    seed: int

    @classmethod
    def covering(cls, kind: str, clusters: int, samples: int, seed: int) -> Design:
        """Round `samples` up to whole blocks, or take every mask if those are no more."""
        blocks = max(1, -(-samples // block_size(clusters)))
        affordable = clusters <= _MOST_ENUMERATED and blocks * block_size(clusters) >= 2**clusters
        if affordable or clusters <= _ALWAYS_ENUMERATED:
            return cls("exhaustive", clusters, 1, 0)
        return cls(kind, clusters, blocks, seed)

    @property
    def samples(self) -> int:
        """Count the masks."""
        if self.kind == "exhaustive":
            return (1 << self.clusters) - 1
        return self.blocks * block_size(self.clusters)

    def pieces(self, first_block: int = 0) -> list[Masks]:
        """Give the masks from `first_block` on, in pieces to be scored one after another."""
        step = max(1, _PIECE // block_size(self.clusters))
        return [
            _piece(self.kind, self.clusters, self.seed, start, min(start + step, self.blocks))
            for start in range(first_block, self.blocks, step)
        ]

    @property
    def keep(self) -> Array:
        """Give all masks (S, C)."""
        return np.concatenate([masks.keep for masks in self.pieces()])


def _draw(kind: str, clusters: int, seed: int, start: int, stop: int) -> Masks:
    if kind == "exhaustive":
        return AllMasks(clusters)
    streams = [np.random.RandomState([seed, clusters, block]) for block in range(start, stop)]
    if kind == "balanced":
        return BalancedMasks(clusters, streams)
    return Masks(np.concatenate([_coin_flips(clusters, stream) for stream in streams]))


_piece = ArrayCache(_draw, megabytes=10)


def _coin_flips(clusters: int, stream: np.random.RandomState) -> Array:
    keep = np.zeros((block_size(clusters), clusters), bool)
    while (empty := ~keep.any(axis=1)).any():
        keep[empty] = stream.random_sample((int(empty.sum()), clusters)) < 0.5
    return keep


class AllMasks(Masks):
    """Every non-empty mask."""

    def __init__(self, clusters: int) -> None:
        super().__init__((np.arange(1, 1 << clusters)[:, None] >> np.arange(clusters)) & 1 == 1)

    def maximum(self, values: Array) -> Array:
        """Build each subset's maximum from a smaller subset's."""
        return subset_maxima(values)[1:]


class BalancedMasks(Masks):
    """Blocks of Hadamard rows with shuffled, randomly negated columns, then their complements.

    Row r of a Sylvester matrix keeps the columns c for which r AND c has an even number of
    bits. So the butterfly of the fast Walsh-Hadamard transform, with maxima in place of sums,
    gives all of a block's masked maxima in log2(C) passes instead of C.
    """

    def __init__(self, clusters: int, streams: list[np.random.RandomState]) -> None:
        size = block_size(clusters) // 2
        hadamard = np.ones((1, 1), bool)
        while len(hadamard) < size:
            hadamard = np.block([[hadamard, hadamard], [hadamard, ~hadamard]])
        blocks = []
        # Which cluster enters each column's even and odd side; `clusters` stands for none.
        self._sources = np.full((len(streams), size, 2), clusters)
        for sources, stream in zip(self._sources, streams, strict=True):
            keep = np.zeros((1, 1), bool)
            while not keep.any(axis=1).all():
                columns, negated = (
                    stream.permutation(size)[:clusters],
                    stream.randint(2, size=clusters),
                )
                rows = hadamard[:, columns] ^ (negated == 1)
                keep = np.concatenate([rows, ~rows])
            sources[columns, negated] = np.arange(clusters)
            blocks.append(keep)
        super().__init__(np.concatenate(blocks))

    def maximum(self, values: Array) -> Array:
        """Run the butterfly."""
        blocks, size, _ = self._sources.shape
        nothing = np.full((1, values.shape[1]), -np.inf, values.dtype)
        state = np.concatenate([values, nothing]).take(self._sources, axis=0)
        spare = np.empty_like(state)
        # numpy would copy these strided runs into its buffer, unless that is no longer than a run.
        usual = np.setbufsize(_SHORT_BUFFER)
        try:
            while size > 1:
                # Merge neighbouring columns. Where the row's bit is set, the second swaps parity.
                size //= 2
                pairs = state.reshape(blocks * size, 2, 2, -1)
                merged = spare.reshape(pairs.shape)
                np.maximum(pairs[:, 0], pairs[:, 1], out=merged[:, :, 0])
                np.maximum(pairs[:, 0], pairs[:, 1, ::-1], out=merged[:, :, 1])
                state, spare = spare, state
        finally:
            np.setbufsize(usual)
        return state.reshape(len(self), -1)
