"""Running the installed nodes on a private loopback domain, for the demo, tests and benchmarks."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import rclpy
from ament_index_python.packages import get_package_prefix
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions

PATIENCE_S = 60.0


def private_domain() -> None:
    """Keep this process and its children on loopback, in a domain that others hardly share."""
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 70)
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"


class Running(subprocess.Popen[bytes]):
    """A node's process, with all that it prints."""

    def __init__(self, command: list[str], log_file: Path) -> None:
        self._log_file = log_file
        with log_file.open("wb") as log:
            super().__init__(command, stdout=log, stderr=log, start_new_session=True)

    @property
    def log(self) -> str:
        """Give the output so far."""
        return self._log_file.read_text(errors="replace")

    def stop(self, number: int = signal.SIGINT) -> int:
        """Signal the node, and give its exit status. One that hangs is killed."""
        self.send_signal(signal.SIGCONT)
        self.send_signal(number)
        try:
            return self.wait(15)
        except subprocess.TimeoutExpired:
            self.kill()
            return self.wait()


class Rig:
    """Starts nodes and talks to them. Leaving the `with` block stops them."""

    def __init__(self) -> None:
        private_domain()
        self.running: list[Running] = []
        self._folder = tempfile.TemporaryDirectory()
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = Node("rig", context=self._context, start_parameter_services=False)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)

    def __enter__(self) -> Rig:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.running:
            process.stop()
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.try_shutdown()
        self._folder.cleanup()

    def start(self, name: str, *ros_arguments: str, **parameters: Any) -> Running:
        """Start one of the package's executables."""
        stem = Path(self._folder.name, f"{len(self.running)}-{name}")
        command = [str(Path(get_package_prefix("lime3d_ros"), "lib", "lime3d_ros", name))]
        command += ["--ros-args", "--disable-external-lib-logs", *ros_arguments]
        if parameters:
            stem.write_text(json.dumps({"/**": {"ros__parameters": parameters}}, default=str))
            command += ["--params-file", str(stem)]
        self.running.append(Running(command, stem.with_suffix(".log")))
        return self.running[-1]

    def listen(
        self, message_type: Any, topic: str, keep: Callable[[Any], Any] = lambda m: m, **more: Any
    ) -> list[Any]:
        """Give a list that grows, during `wait`, by `keep` of each message."""
        kept: list[Any] = []
        self.node.create_subscription(
            message_type, topic, lambda m: kept.append(keep(m)), 50, **more
        )
        return kept

    def publisher(self, message_type: Any, topic: str, best_effort: bool = False) -> Publisher:
        """Create a publisher, and wait until a subscriber has connected to it."""
        policy = ReliabilityPolicy.BEST_EFFORT if best_effort else ReliabilityPolicy.RELIABLE
        profile = QoSProfile(depth=500, reliability=policy)
        publisher = self.node.create_publisher(message_type, topic, profile)
        self.wait(publisher.get_subscription_count, f"a subscriber on {topic}")
        self.spin(0.3)  # the other side connects a moment later
        return publisher

    def spin(self, seconds: float) -> None:
        """Take messages for a while."""
        stop = time.monotonic() + seconds
        while (left_s := stop - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=left_s)

    def wait(
        self, condition: Callable[[], Any], what: str = "", within_s: float = PATIENCE_S
    ) -> Any:
        """Take messages until `condition` gives something true, and return that."""
        stop = time.monotonic() + within_s
        while not (result := condition()):
            if time.monotonic() > stop:
                logs = "".join(process.log[-3000:] for process in self.running)
                raise TimeoutError(f"waited {within_s:.0f} s for {what or 'a result'}\n{logs}")
            self._executor.spin_once(timeout_sec=0.02)
        return result

    def ask(self, service_type: Any, name: str, request: Any) -> Any:
        """Send a request once the service is there, and give the future of its response."""
        client = self.node.create_client(service_type, name)
        self.wait(client.service_is_ready, f"the service {name}")
        self.spin(0.2)  # a response sent before its way back is connected is lost
        return client.call_async(request)

    def call(self, service_type: Any, name: str, request: Any) -> Any:
        """Call a service, and give its response."""
        answer = self.ask(service_type, name, request)
        self.wait(answer.done, f"an answer from {name}")
        return answer.result()

    def set(self, node: str, **values: Any) -> Any:
        """Change a node's parameters. The result has `successful` and `reason`."""
        changes = [
            Parameter(name, value=value).to_parameter_msg() for name, value in values.items()
        ]
        request = SetParametersAtomically.Request(parameters=changes)
        return self.call(
            SetParametersAtomically, f"{node}/set_parameters_atomically", request
        ).result
