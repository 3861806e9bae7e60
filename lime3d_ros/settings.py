"""Validated settings. ROS parameters, flags and the reference page are made from these."""

from __future__ import annotations

import dataclasses
import functools
import numbers
import typing
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, TypeVar

from .errors import SettingsError

T = TypeVar("T")
S = TypeVar("S", bound="Settings")

_ACCEPTED: dict[type, tuple[Any, str]] = {
    bool: (bool, "true or false"),
    int: (numbers.Integral, "a whole number"),
    float: (numbers.Real, "a number"),
    str: (str | PurePath, "text"),
}


def setting(
    default: T,
    description: str,
    *,
    within: tuple[float, float] | None = None,
    choices: Collection[str] = (),
) -> T:
    """Declare one field of a `Settings` class."""
    metadata = {"description": description, "within": within, "choices": tuple(choices)}
    return dataclasses.field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Spec:
    """What is known about one setting."""

    name: str
    kind: type
    default: Any
    description: str
    within: tuple[float, float] | None
    choices: tuple[str, ...]

    def check(self, value: Any) -> Any:
        """Return the value as this setting's type, or raise `SettingsError`."""
        accepted, wanted = _ACCEPTED[self.kind]
        if not isinstance(value, accepted) or (isinstance(value, bool) and self.kind is not bool):
            raise SettingsError(f"{self.name} must be {wanted}, not {value!r}")
        value = self.kind(value)
        if self.within and not self.within[0] <= value <= self.within[1]:
            low, high = self.within
            raise SettingsError(f"{self.name} must be from {low} to {high}, not {value}")
        if self.choices and value not in self.choices:
            options = ", ".join(self.choices)
            raise SettingsError(f"{self.name} must be one of {options}, not {value!r}")
        return value


def specs(cls: type) -> tuple[Spec, ...]:
    """List the settings of a `Settings` class."""
    return _specs(cls)


@functools.cache
def _specs(cls: type) -> tuple[Spec, ...]:
    kinds = typing.get_type_hints(cls)
    return tuple(
        Spec(field.name, kinds[field.name], field.default, **field.metadata)
        for field in dataclasses.fields(cls)
    )


@dataclass(frozen=True)
class Settings:
    """Base of frozen dataclasses whose fields are declared with `setting`."""

    def __post_init__(self) -> None:
        for spec in specs(type(self)):
            value = getattr(self, spec.name)
            if value is not spec.default:
                object.__setattr__(self, spec.name, spec.check(value))

    @classmethod
    def pick(cls: type[S], values: Mapping[str, Any]) -> S:
        """Build from the entries that name a setting of this class; ignore the others."""
        return cls(**{spec.name: values[spec.name] for spec in specs(cls) if spec.name in values})

    @classmethod
    def exactly(cls: type[S], values: Mapping[str, Any]) -> S:
        """Build from entries that must all name a setting of this class."""
        names = [spec.name for spec in specs(cls)]
        if unknown := [name for name in values if name not in names]:
            raise SettingsError(f"no setting {unknown[0]!r}; there are: {', '.join(names)}")
        return cls(**values)


def split_names(text: str) -> tuple[str, ...]:
    """Split a comma-separated setting."""
    return tuple(name.strip() for name in text.split(",") if name.strip())
