"""`lime3d simulate`."""

from __future__ import annotations

import argparse
from dataclasses import dataclass
from pathlib import Path

from ..audit.meter import metered
from ..audit.truth.table import HEADER
from ..clouds.bags import BagWriter
from ..clouds.bags.messages import cloud_message
from ..clouds.bags.recording import FOLDER_FRAME, FOLDER_PERIOD_NS
from ..clouds.bags.writer import STORAGES
from ..clouds.pointcloud2 import pack
from ..clouds.simulator.street import SimulatorSettings, Street
from ..settings import Settings, setting
from ..writing import replacing
from .flags import add_settings
from .main import printable

_START_NS = 10**9  # to TF and RViz, a stamp of 0 means "the latest"


@dataclass(frozen=True)
class DriveSettings(Settings):
    """The bag that is written."""

    frames: int = setting(50, "Scans, at 10 Hz.", within=(1, 1_000_000))
    storage: str = setting("mcap", "The bag's storage format.", choices=STORAGES)


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument(
        "--out", type=Path, required=True, metavar="BAG", help="a new folder for the bag"
    )
    add_settings(parser, DriveSettings, "bag")
    add_settings(parser, SimulatorSettings, "simulator")


def run(arguments: argparse.Namespace) -> int:
    """Write the scans on `/points`, and their ground truth beside them."""
    drive = DriveSettings.pick(vars(arguments))
    street = Street(SimulatorSettings.pick(vars(arguments)))
    truth = arguments.out / "truth.csv"
    with (
        BagWriter(arguments.out, drive.storage) as bag,
        replacing(bag.path / truth.name) as partial,
        partial.open("w", encoding="utf-8") as labels,
    ):
        labels.write(HEADER)
        for number in metered(range(drive.frames), drive.frames):
            scan = street.scan(number * FOLDER_PERIOD_NS / 1e9)
            stamp_ns = _START_NS + number * FOLDER_PERIOD_NS
            bag.write("/points", cloud_message(pack(scan.points), stamp_ns, FOLDER_FRAME), stamp_ns)
            for each in scan.objects:
                box = ",".join(f"{value:.3f}" for value in (*each.centre, *each.size, each.yaw))
                labels.write(f"{stamp_ns},{each.class_name},{box}\n")
    print(printable(f"Wrote {drive.frames} scans to {arguments.out}, and their labels to {truth}."))
    return 0
