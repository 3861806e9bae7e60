"""ROS parameters declared from settings classes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from ..settings import Settings, Spec, specs
from .settings import READ_ONLY

S = TypeVar("S", bound=Settings)


class Parameters:
    """A node's current settings. `check` may refuse a change by raising."""

    def __init__(self, node: Node, classes: Sequence[type[Settings]]) -> None:
        self.check: Callable[[Settings], None] = lambda _: None
        self._specs = {spec.name: spec for cls in classes for spec in specs(cls)}
        self._values = {}
        for cls in classes:
            for spec in specs(cls):
                descriptor = _descriptor(spec, read_only=cls in READ_ONLY)
                value = node.declare_parameter(spec.name, spec.default, descriptor).value
                self._values[spec.name] = _as_meant(spec, value)
        self._settings = {cls: cls.pick(self._values) for cls in classes}
        node.add_on_set_parameters_callback(self._change)

    def __getitem__(self, cls: type[S]) -> S:
        return cast("S", self._settings[cls])

    def _change(self, parameters: list[Parameter]) -> SetParametersResult:
        values = self._values | {
            parameter.name: _as_meant(self._specs[parameter.name], parameter.value)
            for parameter in parameters
            if parameter.name in self._specs
        }
        try:
            proposed = {cls: cls.pick(values) for cls in self._settings}
            changed = {cls: new for cls, new in proposed.items() if new != self._settings[cls]}
            for settings in changed.values():
                self.check(settings)
        except Exception as error:  # a node outlives any request
            return SetParametersResult(successful=False, reason=str(error))
        self._values = values
        self._settings |= changed
        return SetParametersResult(successful=True)


def _as_meant(spec: Spec, value: Any) -> Any:
    """Undo YAML's guesses: a list of names, or a name that is all digits."""
    if spec.kind is str and isinstance(value, list):
        return ",".join(map(str, value))
    return str(value) if spec.kind is str and type(value) is int else value


def _descriptor(spec: Spec, read_only: bool) -> ParameterDescriptor:
    # Dynamic typing lets `50` stand for `50.0`; `Spec.check` still refuses other types.
    descriptor = ParameterDescriptor(
        description=spec.description,
        read_only=read_only,
        dynamic_typing=True,
        additional_constraints=", ".join(spec.choices),
    )
    if spec.within:
        limits = {"from_value": spec.kind(spec.within[0]), "to_value": spec.kind(spec.within[1])}
        if spec.kind is int:
            descriptor.integer_range = [IntegerRange(**limits)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(**limits)]
    return descriptor
