"""The ladder that one object's explanation climbs, from coarse to converged."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..methods.designs import block_size
from ..methods.explanation import NOISY, RELIABLE_NOISE, Explanation
from ..methods.registry import METHODS
from ..methods.settings import ExplainSettings
from ..methods.subject import Subject

MOST_SAMPLES = 4096  # unless the settings name a number
_MOST_CLUSTERS = 128
_POINTS_PER_CLUSTER = 8
_FIRST_BLOCKS = 4
_FIRST_SAMPLES = 256  # at 8 clusters, every mask there is


class Step(NamedTuple):
    """One run of a method."""

    clusters: int
    samples: int


def default_clusters(points: int) -> int:
    """Choose a power of two that suits an object of this many points."""
    wanted = min(max(points // _POINTS_PER_CLUSTER, min(points, 8), 2), _MOST_CLUSTERS)
    return 1 << wanted.bit_length() - 1


def first_samples(clusters: int) -> int:
    """Give the samples at which an explanation of this many clusters is often reliable."""
    return max(_FIRST_SAMPLES, _FIRST_BLOCKS * block_size(clusters))


def more_samples(explanation: Explanation, samples: int) -> int:
    """Estimate, in doublings of `samples`, what a noisy explanation needs to be reliable."""
    return samples * 2 ** math.ceil(math.log2(min(max(explanation.noise / RELIABLE_NOISE, 2), 4)))


class Refinement:
    """An object's best explanation so far, and the steps that would improve it.

    A finer explanation replaces a coarser one only once it is no noisier. `points` counts those
    that the model sees, so steps can be planned before there is a `subject` to run them on.
    """

    def __init__(
        self,
        points: int,
        settings: ExplainSettings,
        subject: Subject | None = None,
        importance: float = 1.0,
    ) -> None:
        self.points, self.subject, self.importance = points, subject, importance
        self.best: Explanation | None = None
        self.last_step: Step | None = None
        self._settings = settings
        self._method = METHODS[settings.method]
        self._finest = min(settings.clusters or default_clusters(points), max(points, 2))
        self._latest: Explanation | None = None

    def run(self, step: Step) -> None:
        """Explain the object at one step."""
        assert self.subject is not None
        latest = self._latest = self.subject.explain(self._settings, *step)
        self.last_step = step
        if latest.clusters < step.clusters:
            self._finest = step.clusters  # the distinct points ran out
        if self.best is None or latest.noise <= max(self.best.noise, RELIABLE_NOISE):
            self.best = latest

    @property
    def error(self) -> float:
        """Rate what is left to gain: above 1 while noisy, then by the resolution still missing."""
        if self.best is None or self.best.verdict == NOISY:
            return 1 + min(self.best.noise if self.best else 1, 1)
        return max(1 / self.best.clusters - 1 / (2 * self._finest), 0)

    def steps(self) -> list[Step]:
        """List the possible next steps, dearest first; none once the object has converged."""
        if self._latest is None or self.last_step is None:
            usual = min(self._method.first_samples or _FIRST_SAMPLES, _FIRST_SAMPLES)
            return self._limited((8, usual), (8, 2 * block_size(8)), (4, 16))
        clusters, samples = self.last_step
        if self._latest.verdict == NOISY:
            wanted = (more_samples(self._latest, samples), 2 * samples)
            return [
                s for s in self._limited(*((clusters, n) for n in wanted)) if s > self.last_step
            ]
        if clusters >= self._finest or not self._settings.clustered:
            return []
        finer = [(count, first_samples(count)) for count in (4 * clusters, 2 * clusters)]
        cheapest = (2 * clusters, 2 * block_size(2 * clusters))
        steps = self._limited(*finer, *([cheapest] if clusters < 8 else []))
        return [step for step in steps if step.clusters > clusters]

    def _limited(self, *steps: tuple[int, int]) -> list[Step]:
        """Round steps down to the settings' limits and to whole blocks."""
        most = self._settings.samples or MOST_SAMPLES
        limited = []
        for wanted_clusters, wanted_samples in steps:
            clusters = min(wanted_clusters, self._finest)
            while clusters > 4 and 2 * block_size(clusters) > most and self._method.sampled:
                clusters = block_size(clusters) // 4
            block = block_size(clusters)
            samples = max(min(wanted_samples, most) // block, 1) * block
            limited.append(Step(clusters, samples if self._method.sampled else clusters))
        return list(dict.fromkeys(limited))
