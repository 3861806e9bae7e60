"""The explanation methods, by name."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .explanation import Attribution
    from .settings import ExplainSettings
    from .subject import Subject

MAX_SAMPLES = 262_144


@dataclass(frozen=True)
class Method:
    """A function `(subject, settings, clusters, samples) -> Attribution`, imported on first use.

    The planner raises `clusters` only for a `clustered` method, and `samples` only for a
    `sampled` one. Called again with the clusters and samples it reports, it gives the same result.
    `first_samples` is where it starts without a budget, if not by the clusters.
    """

    module: str
    function: str
    clustered: bool = True
    sampled: bool = True
    first_samples: int = 0
    most_samples: int = MAX_SAMPLES

    @cached_property
    def run(self) -> Callable[[Subject, ExplainSettings, int, int], Attribution]:
        """Give the function."""
        function: Callable[[Subject, ExplainSettings, int, int], Attribution] = getattr(
            import_module(f".{self.module}", __package__), self.function
        )
        return function


METHODS = {
    "lime": Method("lime", "lime"),
    "kernel_shap": Method("kernel_shap", "kernel_shap"),
    "occlusion": Method("occlusion", "occlusion", sampled=False),
    "anchors": Method("anchors", "anchors", first_samples=32_768),
    "saliency": Method("saliency", "saliency", clustered=False, sampled=False),
    "guided_backprop": Method("saliency", "guided_backprop", clustered=False, sampled=False),
    "integrated_gradients": Method(
        "integrated_gradients",
        "integrated_gradients",
        clustered=False,
        first_samples=32,
        most_samples=4096,
    ),
    "exemplar": Method("exemplar", "exemplar", clustered=False, sampled=False),
}
