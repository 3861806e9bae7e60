"""The explainer node: `classified` in; `explanation_cloud`, `markers` and `explanations` out."""

from __future__ import annotations

import math
import time
from collections import deque

import numpy as np
from geometry_msgs.msg import PointStamped
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from lime3d_ros.msg import Classified, Explanations

from ..clouds.segments import Segments
from ..errors import SettingsError
from ..methods.explanation import OTHER_MODEL
from ..methods.settings import ExplainSettings
from ..model.loading import ModelSettings, load_model
from ..model.model import UNKNOWN
from ..pipeline.captions import captions
from ..pipeline.findings import model_mismatch
from ..pipeline.labelling import LabelledFrame, frame_of, label_frame
from ..pipeline.outcome import Outcome
from ..pipeline.overlay import overlay
from ..pipeline.planner import BudgetSettings, Planner
from ..pipeline.priority import SelectionSettings
from ..pipeline.records import object_record
from ..settings import Settings, split_names
from .base import PipelineNode
from .budget_watch import BudgetWatch
from .convert import MarkerPool, cloud_message
from .health import ERROR
from .inputs import Input
from .messages import explanation_message
from .service import ExplainService
from .settings import PauseSettings


class Explainer(PipelineNode):
    """Explains the newest frame within `budget_ms`, and skips any older one."""

    def __init__(self) -> None:
        super().__init__("explainer")
        chosen = self.settings[ModelSettings]
        self._model = load_model(chosen.model, chosen.device)
        self.health.values["model_id"] = self._model.model_id
        self._cloud = self.output(PointCloud2, "explanation_cloud", depth=2)
        self._markers = self.output(MarkerArray, "markers", depth=2)
        self._explanations = self.output(Explanations, "explanations", depth=10)
        self._pool, self._watch = MarkerPool(), BudgetWatch(self.health)
        self._newest: Classified | None = None
        self._arrivals: deque[float] = deque(maxlen=1000)
        self._header = Header()
        self._service = ExplainService(self, self._model)
        self._planner = Planner(self._model, self.settings[ExplainSettings])
        self._adopt(self.settings[SelectionSettings])
        self._adopt(self.settings[ExplainSettings])
        self.settings.check = self._adopt
        self.create_subscription(PointStamped, "/clicked_point", self._click, 1)
        Input(self, Classified, "classified", self._keep, 2, self._reliability)

    def _adopt(self, settings: Settings) -> None:
        """Try new settings on the model, so that bad ones are refused and break no frame."""
        if isinstance(settings, SelectionSettings):
            known = (*self._model.class_names, UNKNOWN)
            if strangers := [name for name in split_names(settings.classes) if name not in known]:
                raise SettingsError(
                    f"classes names {strangers[0]!r}; there are: {', '.join(known)}"
                )
        elif isinstance(settings, PauseSettings) and not settings.enabled:
            self._show(self._header, label_frame(self._model, Segments.none()), [])
        elif isinstance(settings, ExplainSettings):
            planner = Planner(self._model, settings)
            with self._service.held():
                planner.warm_up(self.settings[BudgetSettings].budget_ms)
            planner.queue, self._planner = self._planner.queue, planner

    def _reliability(self) -> str | None:
        return "auto" if self.settings[PauseSettings].enabled else None

    def _keep(self, message: Classified) -> None:
        if self._newest is not None:
            self.health.dropped("newer_frame")
        self._newest = message if self.settings[PauseSettings].enabled else None
        self._arrivals.append(time.monotonic())

    def _click(self, message: PointStamped) -> None:
        frame_id = self._header.frame_id.lstrip("/")
        if message.header.frame_id.lstrip("/") in ("", frame_id):
            self._planner.queue.click(np.array([message.point.x, message.point.y, message.point.z]))
        else:
            text = f"a click must be in the cloud's frame; set RViz's fixed frame to {frame_id}"
            self.health.find("click", text)

    def idle_s(self) -> float:
        """Wait for a frame."""
        return math.inf if self._newest is None else 0.0

    def work(self) -> None:
        """Explain and publish the newest frame."""
        message, self._newest = self._newest, None
        assert message is not None
        started, budget_ms = time.monotonic(), self.settings[BudgetSettings].budget_ms
        self._header = message.header
        with self._service.held():
            frame, outcomes = self._explain(message, budget_ms, started)
            self._show(message.header, frame, outcomes)
            records = (object_record(frame, *numbered) for numbered in enumerate(outcomes))
            result = Explanations(
                header=message.header,
                model_id=self._model.model_id,
                frame_number=message.frame_number,
                up=frame.up,
                budget_ms=budget_ms,
                explanations=list(map(explanation_message, records)),
            )
            result.elapsed_ms = (time.monotonic() - started) * 1000
            self._explanations.publish(result)
            self._planner.published()
        self.health.published(self._arrivals[-1])
        self._watch.add(outcomes, result.elapsed_ms, budget_ms)
        self._service.up = frame.up

    def _show(self, header: Header, frame: LabelledFrame, outcomes: list[Outcome]) -> None:
        self._cloud.publish(cloud_message(header, overlay(frame, outcomes)))
        self._markers.publish(self._pool.message(header, captions(frame, outcomes)))

    def _explain(
        self, message: Classified, budget_ms: float, started: float
    ) -> tuple[LabelledFrame, list[Outcome]]:
        if message.model_id != self._model.model_id:
            self.health.find("model", model_mismatch(message.model_id, self._model.model_id), ERROR)
            frame = frame_of(message)
            return frame, [Outcome(OTHER_MODEL)] * len(frame)
        frame = frame_of(message, self._model.fields)
        rate_hz = sum(started - arrival < 1.0 for arrival in self._arrivals)
        selection = self.settings[SelectionSettings]
        return frame, self._planner.explain(frame, selection, budget_ms, started, rate_hz)

    def report(self) -> None:
        """Add the budget's figures to the diagnostics."""
        self.health.values["enabled"] = self.settings[PauseSettings].enabled
        self._watch.summarise()
        super().report()

    def close(self) -> None:
        """Stop answering requests."""
        self._service.close()
