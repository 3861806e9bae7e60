"""`lime3d import-model`."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..errors import SettingsError
from ..model.checkpoint import import_checkpoint
from ..model.class_list import read_class_names
from ..model.file import save_model
from ..model.preprocessing import Preprocessing
from .flags import add_model_out, add_settings, check_model_out
from .main import printable


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("checkpoint", type=Path, help="a state dict saved by torch")
    add_model_out(parser)
    parser.add_argument(
        "--classes", type=Path, required=True, help="class names in output order, one per line"
    )
    add_settings(
        parser, Preprocessing, "how it was trained", required=("up", "normalize", "points")
    )


def run(arguments: argparse.Namespace) -> int:
    """Convert the checkpoint."""
    if arguments.out.resolve() in (arguments.checkpoint.resolve(), arguments.classes.resolve()):
        raise SettingsError(f"--out {arguments.out} would overwrite an input")
    check_model_out(arguments)
    names = read_class_names(arguments.classes)
    model = import_checkpoint(arguments.checkpoint, names, Preprocessing.pick(vars(arguments)))
    save_model(model, arguments.out)
    print(printable(f"Wrote {arguments.out}, model {model.model_id[:12]}: {', '.join(names)}"))
    return 0
