"""The training recipe's settings."""

from __future__ import annotations

from dataclasses import dataclass

from ..errors import SettingsError
from ..settings import Settings, setting, split_names


@dataclass(frozen=True)
class TrainingSettings(Settings):
    """How to train a PointNet."""

    point_widths: str = setting("48,80,192", "Widths of the layers applied to each point.")
    head_widths: str = setting("64", "Widths of the hidden layers after the maximum.")
    tnets: bool = setting(False, "Add both T-Nets, which makes explanations far slower.")
    epochs: int = setting(100, "Passes over the training objects.", within=(1, 100_000))
    batch_size: int = setting(32, "Objects per step.", within=(2, 4096))
    learning_rate: float = setting(0.004, "The highest learning rate.", within=(1e-6, 1))
    seed: int = setting(
        0, "Seed of the split, the weights and the augmentation.", within=(0, 2**32 - 1)
    )
    device: str = setting("cpu", "Where to train, such as cpu or cuda.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(widths(self.point_widths)) < 3 and self.tnets:
            raise SettingsError("T-Nets need three or more point_widths")
        if not widths(self.point_widths) or not widths(self.head_widths):
            raise SettingsError("point_widths and head_widths each need a width")


def widths(text: str) -> list[int]:
    """Read comma-separated layer widths."""
    names = split_names(text)
    if not all(name.isdecimal() and 1 <= int(name) <= 4096 for name in names):
        raise SettingsError(f"widths are numbers from 1 to 4096 between commas, not {text!r}")
    return [int(name) for name in names]
