"""What an audit looks at, what counts as a finding, and when it fails."""

from __future__ import annotations

from dataclasses import dataclass

from ..errors import SettingsError
from ..settings import Settings, setting

_LONGEST_S = 10**9


@dataclass(frozen=True)
class RangeSettings(Settings):
    """Which frames of each recording are audited."""

    topic: str = setting("", "The PointCloud2 topic. Empty: the bag's only one.")
    start_s: float = setting(
        0.0, "Skip this many seconds from the first cloud.", within=(0, _LONGEST_S)
    )
    end_s: float = setting(
        0.0, "Stop this many seconds after the first cloud. 0: at the end.", within=(0, _LONGEST_S)
    )
    every: int = setting(1, "Audit every n-th frame.", within=(1, 10**9))

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.end_s <= self.start_s:
            raise SettingsError(f"end_s ({self.end_s}) must be later than start_s ({self.start_s})")


@dataclass(frozen=True)
class FindingSettings(Settings):
    """The thresholds of findings."""

    low_confidence: float = setting(0.6, "A less probable label is a finding.", within=(0, 1))
    small_part: float = setting(
        0.1, "A label is fragile if removing this share of the points changes it.", within=(0, 1)
    )
    ground_evidence: float = setting(
        0.25, "Share of a label's evidence on ground remnants that is a finding.", within=(0.01, 1)
    )


@dataclass(frozen=True)
class OutputSettings(Settings):
    """What is written beside the records."""

    overlay: str = setting(
        "mcap",
        "Storage of the overlay bag. Humble plays sqlite3 without a further plugin.",
        choices=("mcap", "sqlite3", "none"),
    )
    report_objects: int = setting(
        40, "Objects that the report shows per kind of finding.", within=(1, 1000)
    )


@dataclass(frozen=True)
class GateSettings(Settings):
    """Limits on the `shares` of the summary. A broken one gives exit status 1."""

    max_wrong_share: float = setting(1.0, "Of the objects with ground truth.", within=(0, 1))
    max_disagreement_share: float = setting(1.0, "Of the objects compared.", within=(0, 1))
    max_label_change_share: float = setting(
        1.0, "Of the objects that were also in the frame before.", within=(0, 1)
    )
    max_fragile_share: float = setting(1.0, "Of the recognised objects.", within=(0, 1))
    max_ground_share: float = setting(1.0, "Of the recognised objects.", within=(0, 1))
    max_low_confidence_share: float = setting(1.0, "Of the recognised objects.", within=(0, 1))
    min_reliable_share: float = setting(
        0.0, "Of the recognised objects' explanations.", within=(0, 1)
    )


@dataclass(frozen=True)
class WorkSettings(Settings):
    """Where the work is done. The results do not depend on it."""

    jobs: int = setting(0, "Processes. 0: one per core, up to 4.", within=(0, 256))
    scheduler: str = setting("", "Address of a dask.distributed scheduler to work on instead.")
