"""Each node's parameters. This module imports no ROS, so the reference page is made from it."""

from __future__ import annotations

from dataclasses import dataclass

from ..clouds.segmenter import SegmenterSettings
from ..clouds.segments import FrameSettings, InputSettings
from ..clouds.simulator.street import SimulatorSettings
from ..methods.settings import ExplainSettings
from ..model.loading import ModelSettings
from ..pipeline.planner import BudgetSettings
from ..pipeline.priority import SelectionSettings
from ..settings import Settings, setting


@dataclass(frozen=True)
class SubscriptionSettings(Settings):
    """How to subscribe to the input."""

    reliability: str = setting(
        "auto",
        "Reliability of the input subscription. auto follows the publisher.",
        choices=("auto", "reliable", "best_effort"),
    )


@dataclass(frozen=True)
class DetectionSettings(Settings):
    """The classifier's optional output."""

    detections: bool = setting(False, "Also publish vision_msgs/Detection3DArray on detections.")


@dataclass(frozen=True)
class PauseSettings(Settings):
    """Whether the explainer runs."""

    enabled: bool = setting(True, "False pauses live explanations; the service still answers.")


@dataclass(frozen=True)
class ReplaySettings(Settings):
    """What to publish."""

    bag: str = setting("", "A bag, a folder of scans or a cloud file. Empty: the simulator.")
    topic: str = setting("", "The bag's cloud topic, if it has several.")
    rate_hz: float = setting(
        0.0, "Clouds per second. 0: as recorded, or 10 without a bag's times.", within=(0, 1000)
    )
    loop: bool = setting(False, "Start again at the end, instead of exiting.")
    route: bool = setting(False, "Publish on segments, not points, if the clouds are not scans.")


@dataclass(frozen=True)
class RecorderSettings(Settings):
    """Where to record."""

    directory: str = setting("", "The bag to create. It must not exist.")
    storage: str = setting("mcap", "The bag's storage format.", choices=("mcap", "sqlite3"))


@dataclass(frozen=True)
class ViewerSettings(Settings):
    """How to start RViz."""

    fixed_frame: str = setting("", "RViz's fixed frame. Empty: that of the first labels.")


PARAMETERS: dict[str, tuple[type[Settings], ...]] = {
    "segmenter": (SegmenterSettings, FrameSettings, SubscriptionSettings),
    "classifier": (ModelSettings, InputSettings, SubscriptionSettings, DetectionSettings),
    "explainer": (ModelSettings, BudgetSettings, PauseSettings, ExplainSettings, SelectionSettings),
    "replay": (ReplaySettings, SimulatorSettings),
    "recorder": (RecorderSettings,),
    "viewer": (ViewerSettings,),
}
READ_ONLY = (
    ModelSettings,
    DetectionSettings,
    ReplaySettings,
    SimulatorSettings,
    RecorderSettings,
    ViewerSettings,
)
