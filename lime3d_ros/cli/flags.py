"""Command-line flags made from settings. `Settings.pick(vars(arguments))` reads them back."""

from __future__ import annotations

import argparse
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from ..errors import SettingsError
from ..settings import specs
from ..writing import refuse_existing


def add_settings(
    parser: argparse.ArgumentParser,
    cls: type,
    title: str,
    required: Collection[str] = (),
    defaults: Mapping[str, Any] | None = None,
) -> None:
    """Add a group with one flag per setting."""
    group = parser.add_argument_group(title)
    for spec in specs(cls):
        default = (defaults or {}).get(spec.name, spec.default)
        options: dict[str, Any] = {"default": default, "required": spec.name in required}
        if spec.kind is bool:
            options["action"] = argparse.BooleanOptionalAction
        elif spec.choices:
            options["choices"] = spec.choices
        else:
            options |= {"type": spec.kind, "metavar": "TEXT" if spec.kind is str else "N"}
        shown = default != "" and spec.name not in required
        description = spec.description + (f" (default: {default})" if shown else "")
        flag = "--" + spec.name.replace("_", "-")
        group.add_argument(flag, help=description.replace("%", "%%"), **options)


def add_model_out(parser: argparse.ArgumentParser) -> None:
    """Add `--out` for a model file, which `check_model_out` guards."""
    parser.add_argument("--out", type=Path, required=True, help="the model file to write")
    parser.add_argument("--overwrite", action="store_true", help="replace that file if it exists")


def check_model_out(arguments: argparse.Namespace) -> None:
    """Refuse to replace a file unasked."""
    if arguments.out.is_dir():
        raise SettingsError(f"--out {arguments.out} is a folder; name the model file")
    if not arguments.overwrite:
        refuse_existing(arguments.out)


def check_folder_out(out: Path) -> None:
    """Refuse a file where a folder is wanted."""
    if out.exists() and not out.is_dir():
        raise SettingsError(f"--out {out} is a file; name a folder for the results")


def add_input_kind(parser: argparse.ArgumentParser) -> None:
    """Add `--input`, which overrides `input_kind`."""
    parser.add_argument(
        "--input",
        choices=("scan", "segments", "object"),
        help="what a cloud holds (default: segments if it has an id field, a scan if it is far "
        "wider than any object, else one object)",
    )
