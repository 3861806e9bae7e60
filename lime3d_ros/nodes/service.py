"""The `explain` service: one object at full quality, between live frames."""

from __future__ import annotations

import queue
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from lime3d_ros.srv import Explain

from ..clouds.pointcloud2 import decode
from ..clouds.segments import Segments
from ..errors import Lime3dError
from ..methods.settings import ExplainSettings
from ..methods.subject import Subject
from ..model.model import Model
from ..pipeline.explaining import explain_subject
from ..pipeline.labelling import label_frame
from ..pipeline.outcome import Outcome
from ..pipeline.overlay import overlay
from ..pipeline.pacing import Pacer
from ..pipeline.records import object_record
from .base import PipelineNode
from .convert import cloud_message
from .messages import explanation_message

_MOST_WAITING = 16


class ExplainService:
    """Answers in a thread of its own, which pauses inside `held()`."""

    def __init__(self, node: PipelineNode, model: Model) -> None:
        self.up = "z_up"
        self._node, self._model, self._pacer = node, model, Pacer()
        self.held = self._pacer.held
        self._worker = ThreadPoolExecutor(max_workers=1)
        self._waiting = 0
        self._answered: queue.SimpleQueue[Future] = queue.SimpleQueue()
        self._wake = node.create_guard_condition(self._resume)
        # Its own group: an unanswered request would otherwise block every other callback.
        node.create_service(
            Explain, "explain", self._serve, callback_group=ReentrantCallbackGroup()
        )

    async def _serve(self, request: Explain.Request, _: Explain.Response) -> Explain.Response:
        if self._waiting >= _MOST_WAITING:
            return Explain.Response(message=f"{_MOST_WAITING} requests wait already; try later")
        answered = Future(executor=self._node.executor)
        job = self._worker.submit(self._answer, request, self._node.settings[ExplainSettings])
        job.add_done_callback(lambda _: self._notify(answered))
        self._waiting += 1
        await answered
        self._waiting -= 1
        if error := job.exception():
            reason = str(error) if isinstance(error, Lime3dError) else repr(error)
            return Explain.Response(message=reason)
        return job.result()

    def _notify(self, answered: Future) -> None:
        self._answered.put(answered)
        self._wake.trigger()

    def _resume(self) -> None:
        while not self._answered.empty():
            self._answered.get().set_result(True)

    def _answer(self, request: Explain.Request, live: ExplainSettings) -> Explain.Response:
        asked = {name: getattr(request, name) for name in ("target", "clusters", "samples", "seed")}
        settings = replace(live, method=request.method or live.method, **asked)
        points = decode(request.cloud).require_points().with_fields(self._model.fields)
        up = request.up or self.up
        with self._pacer.turn():
            subject = Subject(self._model, points, up, self._pacer)
        with self._pacer.turn():
            frame = label_frame(self._model, Segments.join([points]), up)
        explanation = explain_subject(subject, settings)
        outcome = Outcome.of(explanation)
        return Explain.Response(
            success=True,
            model_id=self._model.model_id,
            explanation=explanation_message(object_record(frame, 0, outcome)),
            cloud=cloud_message(request.cloud.header, overlay(frame, [outcome])),
        )

    def close(self) -> None:
        """Abandon the requests that wait."""
        self._pacer.cancel()
        self._worker.shutdown(cancel_futures=True)
