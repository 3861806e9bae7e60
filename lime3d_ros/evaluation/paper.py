"""The experiments behind Tables 1 to 3 and S1 to S3 of Tan and Kotthaus."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from ..arrays import Array
from ..methods.settings import ExplainSettings
from ..model.model import Model
from .comparison import measure
from .table import FIDELITY, PLAUSIBILITY, Row, Table

# The paper's text explains the logit, with 128 clusters and 1000 samples.
STANDARD = ExplainSettings(score="logit", clusters=128, samples=1000)

_MECHANISMS: dict[str, dict[str, Any]] = {
    "Base": {"centres": "random", "flip": "zero"},
    "FPS": {"flip": "zero"},
    "VISF": {"centres": "random"},
    "FPS + VISF": {},
    "FPS + VISF, as the authors' code": {
        "score": "log_probability",
        "masks": "independent",
        "ridge": 1,
        "kmeans_iterations": 10,
    },
}
_METHODS: dict[str, dict[str, Any]] = {
    "Vanilla gradients": {"method": "saliency"},
    "Guided backpropagation": {"method": "guided_backprop"},
    "Integrated gradients": {"method": "integrated_gradients", "samples": 50},
    "KernelSHAP": {"method": "kernel_shap"},
    "LIME": {},
}


def paper_tables(
    model: Model, objects: Sequence[Array], up: str = "z_up", seed: int = 0
) -> Iterator[Table]:
    """Give the six tables, each as soon as it is measured."""

    @cache
    def row(settings: ExplainSettings) -> Row:
        return measure(model, objects, settings, up)

    def table(title: str, measures: Sequence[str], variants: Mapping[str, Any]) -> Table:
        rows = {name: row(replace(STANDARD, seed=seed, **own)) for name, own in variants.items()}
        return Table(title, measures, rows)

    yield table("Table 1: fidelity by mechanism", FIDELITY, _MECHANISMS)
    yield table("Table 2: plausibility by method", PLAUSIBILITY, _METHODS)
    yield table("Table 3: plausibility by mechanism", PLAUSIBILITY, _MECHANISMS)
    yield table(
        "Table S1: time by samples",
        ("samples", "cpu_ms"),
        {f"S = {n}": {"samples": n} for n in (100, 316, 1000, 3162, 10_000)},
    )
    yield table(
        "Table S2: fidelity by clusters, at 1000 samples",
        ("samples", *FIDELITY),
        {f"C = {n}": {"clusters": n} for n in (20, 64, 128, 1024)},
    )
    yield table(
        "Table S3: fidelity by samples, at 64 clusters",
        ("samples", *FIDELITY),
        {f"S = {n}": {"clusters": 64, "samples": n} for n in (100, 1000, 10_000)},
    )
