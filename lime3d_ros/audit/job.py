"""Everything that an audit is asked to do."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..clouds.segmenter import SegmenterSettings
from ..clouds.segments import InputSettings
from ..errors import SettingsError
from ..methods.settings import ExplainSettings
from ..model.loading import ModelSettings
from .inspection import Inspector
from .models import PortableModel
from .settings import FindingSettings, GateSettings, OutputSettings, RangeSettings, WorkSettings


@dataclass(frozen=True)
class Job:
    """Recordings with their `truth` (none, one for all, or one each), and the settings.

    `kind` overrides what the clouds are taken for. `compare` names a second model.
    """

    paths: list[Path]
    truth: list[Path]
    truth_classes: str
    kind: str
    compare: str | None
    model: ModelSettings
    explain: ExplainSettings
    inputs: InputSettings
    segmenter: SegmenterSettings
    frames: RangeSettings
    thresholds: FindingSettings
    output: OutputSettings
    gates: GateSettings
    work: WorkSettings

    def __post_init__(self) -> None:
        if len(self.truth) not in (0, 1, len(self.paths)):
            raise SettingsError(
                f"--truth is given {len(self.truth)} times for {len(self.paths)} recordings; "
                "give it once, or once for each"
            )

    def inspector(self) -> Inspector:
        """Load the models."""
        main, device = PortableModel.load(self.model.model, self.model.device), self.model.device
        if self.explain.target:
            main.model.class_index(self.explain.target)
        other = None if self.compare is None else PortableModel.load(self.compare, device)
        stages = (self.explain, self.inputs, self.segmenter, self.thresholds)
        return Inspector(main, other, *stages, self.output.overlay != "none")

    def settings(self) -> Mapping[str, Any]:
        """Give every setting that the records depend on, named like its flag."""
        groups = (self.frames, self.inputs, self.segmenter, self.explain, self.thresholds)
        values = {k: v for group in (*groups, self.output) for k, v in asdict(group).items()}
        return values | {"input": self.kind, "truth_classes": self.truth_classes}
