"""The entry point. Only the chosen subcommand is imported, so that `--help` is instant."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from .. import __version__
from ..errors import Lime3dError
from ..threads import cap_threads

COMMANDS = {
    "explain": "explain the object, segments or scan in a cloud file",
    "view": "show an explained cloud in Open3D",
    "audit": "find wrong and fragile labels in recordings, and write a report",
    "doctor": "name what is wrong with a live topic or a bag, and the fix",
    "evaluate": "measure and compare explanation methods",
    "train": "train a PointNet and write a model file",
    "import-model": "convert a torch PointNet checkpoint to a model file",
    "simulate": "write a simulated street as a bag",
}
BAD_INPUT, INTERRUPTED = 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand, and give its exit status."""
    cap_threads()
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="lime3d", description="Show which points made a LiDAR classifier say what it did."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    try:
        for name, summary in COMMANDS.items():
            command = commands.add_parser(name, help=summary, description=summary)
            if name in argv[:1]:
                module = import_module(f".{name.replace('-', '_')}", __package__)
                module.configure(command)
        arguments = parser.parse_args(argv)
        return int(module.run(arguments))
    except BrokenPipeError:  # a reader such as `head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (Lime3dError, OSError) as error:
        say(f"lime3d: {error}")
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED


def say(text: str) -> None:
    """Tell the user something that is not the result."""
    print(printable(text), file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """Escape control characters, so that a name cannot steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
