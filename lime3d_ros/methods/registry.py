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


@dataclass(frozen=True)
class Method:
    """A function `(subject, settings, clusters, samples) -> Attribution`, imported on first use.

    The planner raises `clusters` only for a `clustered` method, and `samples` only for a
    `sampled` one. Called again with the clusters and samples it reports, it gives the same result.
    """

    module: str
    function: str
    clustered: bool = True
    sampled: bool = True

    @cached_property
    def run(self) -> Callable[[Subject, ExplainSettings, int, int], Attribution]:
        """Give the function."""
        function: Callable[[Subject, ExplainSettings, int, int], Attribution] = getattr(
            import_module(f".{self.module}", __package__), self.function
        )
        return function


METHODS = {"lime": Method("lime", "lime")}
