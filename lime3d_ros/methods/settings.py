"""Everything that, with the model and the points, decides an explanation."""

from __future__ import annotations

from dataclasses import dataclass

from ..errors import SettingsError
from ..settings import Settings, setting
from .flips import FLIPS
from .registry import MAX_SAMPLES, METHODS
from .scores import SCORES

MAX_CLUSTERS = 1024
MAX_WEIGHTS = 16_384  # where the points or cells, not `clusters`, decide their number
MAX_MASK_ENTRIES = 2**25
_SMALLEST_CUBE = 0.1


@dataclass(frozen=True)
class ExplainSettings(Settings):
    """How to explain an object."""

    method: str = setting("lime", "The explanation method.", choices=METHODS)
    target: str = setting("", "The class to explain. Empty: the object's best class.")
    score: str = setting("log_odds", "The output that is explained.", choices=SCORES)
    clusters: int = setting(
        0,
        "Super-points per object; under a budget, the most. 0: up to 128, by the object's size.",
        within=(0, MAX_WEIGHTS),
    )
    samples: int = setting(
        0,
        "Perturbed samples per object; under a budget, the most. 0: as many as convergence takes.",
        within=(0, MAX_SAMPLES),
    )
    seed: int = setting(0, "Seed of the masks.", within=(0, 2**32 - 1))
    centres: str = setting(
        "farthest", "Which points start the clusters.", choices=("farthest", "random")
    )
    flip: str = setting(
        "remove",
        "What happens to a masked cluster's points. remove: the paper's VISF. zero: they move to "
        "the origin. mean: to their cluster's mean. reverse: their coordinates change sign.",
        choices=FLIPS,
    )
    kmeans_iterations: int = setting(
        2, "Times that k-means moves the cluster centres.", within=(0, 100)
    )
    kernel_width: float = setting(0.25, "Width of LIME's kernel.", within=(0.05, 1000))
    ridge: float = setting(1e-3, "Ridge penalty of LIME's fit.", within=(1e-6, 1000))
    masks: str = setting(
        "balanced",
        "LIME's masks; both keep half the clusters.",
        choices=("balanced", "independent"),
    )
    cube: float = setting(
        0.0,
        f"Side of occlusion's sliding cube, from {_SMALLEST_CUBE} of the object's length. "
        "0: occlude single clusters.",
        within=(0, 0.5),
    )
    anchor_precision: float = setting(
        0.95, "Share of samples in which an anchor must hold the label.", within=(0.5, 0.999)
    )
    anchor_confidence: float = setting(
        0.95, "Confidence that an anchor has that precision.", within=(0.5, 0.9999)
    )
    anchor_keep: float = setting(
        0.1, "Chance that a cluster outside the anchor stays.", within=(0.01, 0.95)
    )
    library: str = setting(
        "", "Exemplar's examples: a folder of cloud files per class. Empty: simulated ones."
    )
    neighbours: int = setting(5, "Examples that exemplar compares with.", within=(1, 64))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.clusters == 1:
            raise SettingsError("clusters must be 2 or more, or 0 to choose by the object's size")
        if 0 < self.cube < _SMALLEST_CUBE:
            raise SettingsError(f"cube must be 0, or {_SMALLEST_CUBE} or more, not {self.cube}")
        method = METHODS[self.method]
        if self.samples > method.most_samples:
            raise SettingsError(f"samples must be at most {method.most_samples} for {self.method}")
        if not self.clustered:
            return
        if self.clusters > MAX_CLUSTERS:
            raise SettingsError(f"clusters must be from 0 to {MAX_CLUSTERS}, not {self.clusters}")
        if self.clusters * self.samples > MAX_MASK_ENTRIES:
            raise SettingsError(f"clusters x samples must be at most {MAX_MASK_ENTRIES:,}")

    @property
    def clustered(self) -> bool:
        """Say whether `clusters` decides the number of weights."""
        return METHODS[self.method].clustered and not (self.method == "occlusion" and self.cube)
