"""Endurance trials of the real nodes. `--short` runs the brief forms that the tests use."""

import argparse
import signal
import sys
import tempfile
import time
from collections.abc import Callable

import numpy as np
import psutil
from lime3d_ros.msg import Explanations, Labels
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from lime3d_ros.clouds.pointcloud2 import pack
from lime3d_ros.clouds.simulator.street import SimulatorSettings, Street
from lime3d_ros.nodes.convert import cloud_message
from lime3d_ros.nodes.rig import Rig, Running

NODES = ("explainer", "classifier", "segmenter")


class FailedError(Exception):
    """A trial did not hold."""


def require(holds: object, otherwise: str) -> None:
    """Fail the trial unless the condition holds."""
    if not holds:
        raise FailedError(otherwise)


def start_nodes(rig: Rig, **replay: object) -> dict[str, Running]:
    """Start the pipeline, fed by the simulator if there are parameters for that."""
    nodes = {name: rig.start(name) for name in NODES}
    return nodes | {"replay": rig.start("replay", loop=True, **replay)} if replay else nodes


def await_frames(rig: Rig, frames: list[object], count: int = 5) -> None:
    """Wait for more explained frames."""
    frames.clear()
    rig.wait(lambda: len(frames) >= count, "explanations")


def soak(rig: Rig, short: bool) -> str:
    """Memory stays flat within 5 % at 10 Hz, after the street has been seen once."""
    settle_s, run_s = (22, 20) if short else (60, 1200)
    frames, nodes = (
        rig.listen(Explanations, "explanations", len, raw=True),
        start_nodes(rig, beams=32 if short else 64),
    )

    def memory() -> np.ndarray:
        # Without mapped files, which the kernel may drop and so hide a leak.
        infos = [psutil.Process(node.pid).memory_info() for node in nodes.values()]
        return np.array([info.rss - info.shared for info in infos])

    await_frames(rig, frames)
    rig.spin(settle_s)
    before = memory()
    frames.clear()
    rig.spin(run_s)
    growth = dict(zip(nodes, memory() / before - 1, strict=True))
    text = ", ".join(f"{name} {share:+.1%}" for name, share in growth.items())
    require(frames and max(growth.values()) <= 0.05, f"memory grew: {text}")
    return f"{len(frames)} frames in {run_s} s; memory: {text}"


def starts_and_stops(rig: Rig, short: bool) -> str:
    """Nodes exit with 0 on either signal, whether they are starting, idle or in mid-frame."""
    rounds, rng = 4 if short else 100, np.random.default_rng(0)
    frames = rig.listen(Explanations, "explanations", len, raw=True)
    for number in range(rounds):
        nodes = start_nodes(rig, beams=16)
        if number % 2:
            await_frames(rig, frames, 2)
        else:  # no program controls a signal that comes before its first line
            rig.wait(lambda nodes=nodes: all(map(_handles_signals, nodes.values())))
        rig.spin(rng.uniform(0, 1))
        for name, node in nodes.items():
            status = node.stop(signal.SIGINT if number % 4 < 2 else signal.SIGTERM)
            require(status == 0, f"{name} exited with {status} in round {number}:\n{node.log}")
    return f"{rounds} rounds of {len(nodes)} nodes"


def _handles_signals(node: Running) -> bool:
    with open(f"/proc/{node.pid}/maps") as mapped:
        return "numpy" in mapped.read() or node.poll() is not None


def kills(rig: Rig, short: bool) -> str:
    """Each node is killed and restarted while the others go on."""
    frames, nodes = (
        rig.listen(Explanations, "explanations", len, raw=True),
        start_nodes(rig, beams=16),
    )
    slowest_s = 0.0
    for name in [*nodes] * (1 if short else 5):
        await_frames(rig, frames)
        nodes[name].stop(signal.SIGKILL)
        rig.spin(0.5)
        started = time.monotonic()
        nodes[name] = rig.start(name, **{"loop": True, "beams": 16} if name == "replay" else {})
        await_frames(rig, frames, 3)
        slowest_s = max(slowest_s, time.monotonic() - started)
        require(all(node.poll() is None for node in nodes.values()), f"killing {name} took another")
    return f"output resumed within {slowest_s:.1f} s"


def new_publishers(rig: Rig, short: bool) -> str:
    """The driver returns with the other reliability, and with stamps that have jumped back."""
    start_nodes(rig)
    stamps = rig.listen(Explanations, "explanations", lambda message: message.header.stamp.sec)
    scan = cloud_message(Header(), pack(Street(SimulatorSettings(beams=16)).scan(0).points))
    rounds = 3 if short else 20
    for number in range(rounds):
        publisher = rig.publisher(PointCloud2, "points", best_effort=bool(number % 2))
        scan.header.stamp.sec = 1000 - number
        timer = rig.node.create_timer(0.1, lambda publisher=publisher: publisher.publish(scan))
        rig.wait(lambda: stamps.count(scan.header.stamp.sec) >= 3, "frames of the new publisher")
        rig.node.destroy_timer(timer)
        rig.node.destroy_publisher(publisher)
    return f"{rounds} publishers"


def stalled_subscribers(rig: Rig, short: bool) -> str:
    """A frozen explainer does not hold up labels, nor a frozen recorder the explanations."""
    seconds, rates = 4 if short else 60, []
    with tempfile.TemporaryDirectory() as folder:
        nodes = start_nodes(rig, beams=16) | {"recorder": rig.start("recorder", directory=folder)}
        rig.wait(lambda: rig.node.count_subscribers("markers"), "the recorder")
        for name, kind, topic in (
            ("recorder", Explanations, "explanations"),
            ("explainer", Labels, "labels"),
        ):
            frames = rig.listen(kind, topic, len, raw=True)
            await_frames(rig, frames)
            nodes[name].send_signal(signal.SIGSTOP)
            frames.clear()
            rig.spin(seconds)
            rates.append(len(frames) / seconds)
            nodes[name].send_signal(signal.SIGCONT)
            require(rates[-1] >= (1 if short else 9), f"{topic} fell to {rates[-1]} Hz")
        await_frames(rig, rig.listen(Explanations, "explanations", len, raw=True))
        nodes["recorder"].stop()
    return "explanations went on at {:.1f} Hz, labels at {:.1f} Hz".format(*rates)


TRIALS: dict[str, Callable[[Rig, bool], str]] = {
    trial.__name__: trial
    for trial in (starts_and_stops, kills, new_publishers, stalled_subscribers, soak)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", default=list(TRIALS), help=", ".join(TRIALS))
    parser.add_argument("--short", action="store_true")
    arguments = parser.parse_args()
    for chosen in arguments.trials:
        try:
            with Rig() as running:
                result = TRIALS[chosen](running, arguments.short)
                for process in running.running:
                    process.stop()
                    require("Traceback" not in process.log, process.log)
        except (FailedError, TimeoutError) as error:
            sys.exit(f"{chosen} FAILED: {error}")
        print(f"{chosen}: {result}", flush=True)
