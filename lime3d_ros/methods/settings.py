"""Everything that, with the model and the points, decides an explanation."""

from __future__ import annotations

from dataclasses import dataclass

from ..errors import SettingsError
from ..settings import Settings, setting
from .registry import METHODS
from .scores import SCORES

MAX_CLUSTERS = 1024
MAX_SAMPLES = 262_144
MAX_MASK_ENTRIES = 2**25


@dataclass(frozen=True)
class ExplainSettings(Settings):
    """How to explain an object."""

    method: str = setting("lime", "The explanation method.", choices=METHODS)
    target: str = setting("", "The class to explain. Empty: the object's best class.")
    score: str = setting("log_odds", "The output that is explained.", choices=SCORES)
    clusters: int = setting(
        0,
        "Super-points per object; under a budget, the most. 0: up to 128, by the object's size.",
        within=(0, MAX_CLUSTERS),
    )
    samples: int = setting(
        0,
        "Perturbed samples per object; under a budget, the most. 0: as many as convergence takes.",
        within=(0, MAX_SAMPLES),
    )
    seed: int = setting(0, "Seed of the masks.", within=(0, 2**32 - 1))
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

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.clusters == 1:
            raise SettingsError("clusters must be 2 or more, or 0 to choose by the object's size")
        if self.clusters * self.samples > MAX_MASK_ENTRIES:
            raise SettingsError(f"clusters x samples must be at most {MAX_MASK_ENTRIES:,}")
