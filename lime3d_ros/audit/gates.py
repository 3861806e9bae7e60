"""Holding an audit's shares to the limits that were asked for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..settings import specs
from .settings import GateSettings


def judge(shares: Mapping[str, float | None], gates: GateSettings) -> list[dict[str, Any]]:
    """Give the result of each gate that is set. One with nothing to measure fails."""
    results = []
    for spec in specs(GateSettings):
        if (limit := getattr(gates, spec.name)) == spec.default:
            continue
        side, _, name = spec.name.removesuffix("_share").partition("_")
        share = shares[name]
        passed = share is not None and (share <= limit if side == "max" else share >= limit)
        results.append({"gate": spec.name, "limit": limit, "measured": share, "passed": passed})
    return results
