"""One object being explained, holding the work that its explanations share."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import numpy as np

from ..arrays import Array
from ..errors import ModelError
from ..model.masks import Encoded, Scorer
from ..model.model import Classification, Model
from ..model.preprocessing import Prepared
from .designs import Design
from .explanation import Explanation
from .flips import flipped_scorer
from .registry import METHODS
from .scores import class_score
from .settings import ExplainSettings
from .superpoints import Grid, Partition, grids, kmeans

_Clustering = tuple[int, int, "int | None"]


class Pace(Protocol):
    """Lets a caller hold up long work, or end it by raising."""

    def __call__(self, scorer: Scorer) -> Scorer:
        """Wrap a scorer."""

    def wait(self) -> None:
        """Return when work that uses no scorer may go on."""


class Subject:
    """An object and a model. What it remembers saves time and never changes a result."""

    def __init__(
        self,
        model: Model,
        points: Array | Prepared,
        up: str = "z_up",
        pace: Pace | None = None,
    ) -> None:
        self.model, self.up = model, up
        if not isinstance(model, Model):
            raise ModelError(f"a {type(model).__name__} is no model; use load_model or wrap_model")
        if not isinstance(points, Prepared):
            points = model.preprocessing.prepare(points, up)
        self.prepared, self._pace = points, pace
        self._grid: Grid | None = None
        self._partitions: dict[_Clustering, Partition] = {}
        self._scorers: dict[tuple[_Clustering, str], Scorer] = {}
        self._logits: dict[tuple[Scorer, str, int], tuple[int, Array]] = {}

    @staticmethod
    def cluster_all(
        subjects: Sequence[Subject], settings: ExplainSettings, counts: Sequence[int]
    ) -> None:
        """Make the super-points of many objects at once, which is several times faster."""
        if fresh := [subject for subject in subjects if subject._grid is None]:
            for subject, grid in zip(fresh, grids([s.prepared.points for s in fresh]), strict=True):
                subject._grid = grid
        ready = [subject._grid for subject in subjects if subject._grid]
        seeds = [_seeds(grid, settings, count) for grid, count in zip(ready, counts, strict=True)]
        partitions = kmeans(ready, seeds, settings.kmeans_iterations)
        for subject, count, partition in zip(subjects, counts, partitions, strict=True):
            subject._partitions[_clustering(settings, count)] = partition

    @cached_property
    def encoded(self) -> Encoded:
        """Give the network's work on the whole object."""
        return self.model.network.encode(self.prepared.inputs)

    @cached_property
    def label(self) -> Classification:
        """Give the model's answer for the whole object."""
        return self.model.decide(self.encoded.logits)

    @cached_property
    def _best_class(self) -> int:
        return self.model.best_class(self.encoded.logits)

    def target(self, settings: ExplainSettings) -> int:
        """Give the index of the class to explain."""
        return self.model.class_index(settings.target) if settings.target else self._best_class

    def scores(self, logits: Array, settings: ExplainSettings) -> Array:
        """Give the explained score (S,) of logits (S, K)."""
        return class_score(logits, self.target(settings), settings.score)

    def clustered(self, settings: ExplainSettings, clusters: int) -> tuple[Partition, Scorer]:
        """Give the super-points, fewer if distinct points run out, and their masks' scorer."""
        key = _clustering(settings, clusters)
        if key not in self._partitions:
            self.cluster_all([self], settings, [clusters])
        partition = self._partitions[key]
        if (key, settings.flip) not in self._scorers:
            self._scorers[key, settings.flip] = self.scorer(partition, settings.flip)
        return partition, self._scorers[key, settings.flip]

    def grouped(self, labels: Array) -> Partition:
        """Partition the prepared points by any labels (N,); clusters follow the labels' order."""
        _, cluster, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        sums = [np.bincount(cluster, axis) for axis in self.prepared.points[:, :3].T]
        return Partition(cluster, (np.array(sums) / sizes).T)

    def pointwise(self) -> Partition:
        """Give one cluster per prepared point."""
        points = self.prepared.points
        return Partition(np.arange(len(points)), points[:, :3].astype(np.float64))

    def scorer(self, partition: Partition, flip: str = "remove") -> Scorer:
        """Prepare to score masks over any partition of the prepared points."""
        if flip == "remove":
            scorer = self.encoded.scorer(partition.cluster_of_point, len(partition))
        else:
            scorer = flipped_scorer(self.model.network, self.prepared.inputs, partition, flip)
        return self._pace(scorer) if self._pace else scorer

    def pause(self) -> None:
        """Give way to the caller's other work, between the steps of a method with no scorer."""
        if self._pace:
            self._pace.wait()

    def logits_of_nothing(self) -> Array:
        """Give the logits (1, K) of an empty cloud. No model sees one: all classes are alike."""
        return np.zeros((1, len(self.model.class_names)), np.float32)

    def logits(self, scorer: Scorer, design: Design) -> Array:
        """Give the logits (S, K) of a design, scoring only the blocks not scored before."""
        key = (scorer, design.kind, design.seed)
        done, logits = self._logits.get(key, (0, np.empty((0, len(self.model.class_names)), "f4")))
        if done < design.blocks:
            logits = np.concatenate([logits, *map(scorer, design.pieces(done))])
            self._logits[key] = design.blocks, logits
        return logits[: design.samples]

    def explain(self, settings: ExplainSettings, clusters: int, samples: int) -> Explanation:
        """Run the settings' method at these counts, which stand in for the settings' own."""
        found = METHODS[settings.method].run(self, settings, clusters, samples)
        return Explanation(
            **vars(found),
            class_name=self.model.class_names[self.target(settings)],
            label=self.label,
            points=self.prepared.points,
            rows=self.prepared.rows,
            settings=settings,
        )


def _clustering(settings: ExplainSettings, clusters: int) -> _Clustering:
    seed = settings.seed if settings.centres == "random" else None
    return clusters, settings.kmeans_iterations, seed


def _seeds(grid: Grid, settings: ExplainSettings, clusters: int) -> list[int]:
    if settings.centres == "farthest":
        return grid.farthest(clusters)
    distinct = np.sort(np.unique(grid.as_centre, axis=0, return_index=True)[1])
    return np.random.RandomState(settings.seed).permutation(distinct)[:clusters].tolist()
