"""What became of one object of a frame."""

from __future__ import annotations

from dataclasses import dataclass

from ..methods.explanation import Explanation
from ..model.model import Classification


@dataclass(frozen=True)
class Outcome:
    """An object's explanation and its verdict, or None and the reason."""

    verdict: str
    explanation: Explanation | None = None

    @classmethod
    def of(cls, explanation: Explanation) -> Outcome:
        """Give the outcome of an object that was explained."""
        return cls(explanation.verdict, explanation)

    @property
    def label(self) -> Classification | None:
        """Give the model's answer, which comes with an explanation."""
        return self.explanation.label if self.explanation else None
