"""The explainer's diagnostics: how the budget was used, and whether it holds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from statistics import mean

from ..methods.explanation import OVER_BUDGET
from ..pipeline.outcome import Outcome
from .health import ERROR, WARN, Health

_TOLERATED = 1.1  # budgets
_LASTING = 5  # reports in a row


class BudgetWatch:
    """Sums up the frames between two reports."""

    def __init__(self, health: Health) -> None:
        self._health = health
        self._uses: list[float] = []
        self._verdicts: Counter[str] = Counter()
        self._counts: list[tuple[int, int]] = []
        self._bad_reports = 0

    def add(self, outcomes: Sequence[Outcome], elapsed_ms: float, budget_ms: float) -> None:
        """Note a frame."""
        self._uses.append(elapsed_ms / budget_ms)
        self._verdicts.update(outcome.verdict for outcome in outcomes)
        self._counts += [(e.clusters, e.samples) for o in outcomes if (e := o.explanation)]

    def summarise(self) -> None:
        """Put the figures into the next report: WARN over budget, ERROR if that lasts."""
        clusters, samples = zip(*self._counts, strict=True) if self._counts else ((0,), (0,))
        self._health.values |= {
            "max_budget_use": f"{max(self._uses, default=0):.2f}",
            "mean_clusters": f"{mean(clusters):.1f}",
            "mean_samples": f"{mean(samples):.0f}",
            "verdicts": ", ".join(f"{count} {name}" for name, count in self._verdicts.items()),
        }
        late = sum(use > _TOLERATED for use in self._uses)
        starved = self._verdicts[OVER_BUDGET] and not self._counts
        self._bad_reports = self._bad_reports + 1 if starved or 2 * late > len(self._uses) else 0
        if late or starved:
            level = ERROR if self._bad_reports >= _LASTING else WARN
            fault = "no object fits" if starved else f"{late} of {len(self._uses)} frames overran"
            text = f"over budget: {fault}; raise budget_ms, filter the objects or free a core"
            self._health.find(f"budget{level!r}", text, level)
        self._uses, self._verdicts, self._counts = [], Counter(), []
