"""`lime3d doctor`."""

from __future__ import annotations

import argparse
import os

from ..clouds.pointcloud2 import decode
from ..clouds.segments import InputSettings
from ..errors import CloudError, MissingExtraError
from ..pipeline.checkup import Checkup, check_cloud, check_recording
from .flags import add_settings
from .main import printable

_USE_OF_NODE = {"segmenter": "scan", "classifier": "object"}


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument(
        "source",
        nargs="?",
        default="points",
        help="a bag, a folder of scans or a cloud file; anything else is a live topic "
        "(default: points)",
    )
    parser.add_argument("--topic", default="", help="the bag's cloud topic, if it has several")
    parser.add_argument(
        "--seconds", type=float, default=4.0, help="how long to listen (default: 4)"
    )
    add_settings(parser, InputSettings, "input")


def run(arguments: argparse.Namespace) -> int:
    """Print what was seen and each problem. The status is 1 if there is any."""
    inputs = InputSettings.pick(vars(arguments))
    if os.path.exists(arguments.source):
        checkup = check_recording(arguments.source, arguments.topic, inputs)
    else:
        checkup = _check_topic(arguments.source, arguments.seconds, inputs)
    problems = [f"PROBLEM: {text}" for text in checkup.findings.values()]
    print(printable("\n".join([*checkup.facts, *(problems or ["No problem found."])])))
    return int(bool(problems))


def _check_topic(topic: str, seconds: float, inputs: InputSettings) -> Checkup:
    try:
        from ..nodes.probe import listen
    except ImportError as error:
        raise MissingExtraError(
            f"{topic} is no file, and listening to a topic needs a sourced ROS 2 ({error})"
        ) from error
    heard = listen(topic, seconds)
    checkup = Checkup([f"{topic}: {len(heard.stamps_ns)} clouds in {seconds:g} s."], heard.findings)
    if heard.last is not None:
        use = next((use for name, use in _USE_OF_NODE.items() if name in heard.subscribers), None)
        try:
            check_cloud(checkup, decode(heard.last), inputs, use)
        except CloudError as error:
            checkup.findings["unusable"] = f"the clouds are unusable: {error}"
    return checkup
