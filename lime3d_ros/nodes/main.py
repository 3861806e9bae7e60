"""Starting a node, spinning it, and stopping quietly."""

from __future__ import annotations

import gc
import os
import signal
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

from ..errors import Lime3dError
from ..threads import cap_threads

if TYPE_CHECKING:
    from .base import PipelineNode

_REFUSED = 2  # the launch file stops all nodes on this status
_LONGEST_WAIT_S = 0.2  # Python sees a signal only between waits


def main(name: str) -> int:
    """Run the node of the module `name`, and give the exit status."""
    _on_signal(lambda *_: os._exit(0))  # nothing to tidy yet, and an import cannot be interrupted
    cap_threads()
    import rclpy
    from rclpy.exceptions import ParameterException
    from rclpy.signals import SignalHandlerOptions

    node_class = getattr(import_module(f".{name}", __package__), name.title())
    node = None
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        node = node_class()
        _spin(node)
    except (Lime3dError, OSError, ParameterException, RuntimeError) as error:
        rclpy.logging.get_logger(name).fatal(str(error))
        return _REFUSED if node is None else 1
    finally:
        _on_signal(signal.SIG_IGN)
        rclpy.try_shutdown()
    node.after_shutdown()
    return 0


def _spin(node: PipelineNode) -> None:
    """Take all waiting messages, then work once. So a node sees a backlog and can skip it."""
    from rclpy.executors import SingleThreadedExecutor

    def stop(*_: object) -> None:
        _on_signal(signal.SIG_IGN)
        node.finished = True
        if node.working:
            raise KeyboardInterrupt

    executor = SingleThreadedExecutor()
    executor.add_node(node)
    gc.freeze()  # keeps full collections, which would scan every module, out of the budget
    _on_signal(stop)
    try:
        while not node.finished:
            executor.spin_once(timeout_sec=min(node.idle_s(), _LONGEST_WAIT_S))
            if not node.idle_s():
                node.take_backlog(lambda: executor.spin_once(timeout_sec=0))
                node.work_safely()
    except KeyboardInterrupt:
        pass
    finally:
        node.close()
        executor.shutdown()
        node.destroy_node()


def _on_signal(handler: Callable[..., object] | signal.Handlers) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)
