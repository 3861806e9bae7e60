"""Running a task here, in several processes, or on a dask cluster. Results keep their order."""

from __future__ import annotations

import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, TypeVar

from .. import __version__
from ..errors import Lime3dError
from ..extras import require
from .settings import WorkSettings

T = TypeVar("T")
R = TypeVar("R")

_MOST_DEFAULT_JOBS = 4  # keeps an audit under 1 GB
_WORTH_PROCESSES = 8  # fewer items are done before a process has started
_AHEAD = 3  # items in flight per worker
_MOST_IN_FLIGHT = 128  # each holds a few MB here
_CONNECT_S, _POLL_S, _WORKER_WAIT_S = 10, 1, 120


class WorkerError(Lime3dError):
    """The processes or machines that do the work are gone."""


def spread(
    task: Callable[[T], R], items: Iterable[T], settings: WorkSettings, expected: int = 0
) -> Generator[tuple[T, R], None, None]:
    """Give each item with its result. `expected` counts the items, or is 0. Close it after use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    few = 0 < expected < _WORTH_PROCESSES
    jobs = settings.jobs or (1 if few else min(cores or 1, _MOST_DEFAULT_JOBS))
    if settings.scheduler:
        yield from _on_cluster(pickle.dumps(task), items, settings.scheduler)
    elif jobs > 1:
        yield from _in_processes(pickle.dumps(task), items, jobs)
    else:
        yield from ((item, task(item)) for item in items)


def _in_order(
    items: Iterable[T], submit: Callable[[T], Callable[[], R]], workers: Callable[[], int]
) -> Iterator[tuple[T, R]]:
    """Keep a few items per worker in flight, so that memory does not grow with their number."""
    flying: deque[tuple[T, Callable[[], R]]] = deque()
    for item in items:
        flying.append((item, submit(item)))
        while len(flying) > min(_AHEAD * workers(), _MOST_IN_FLIGHT):
            oldest, result = flying.popleft()
            yield oldest, result()
    yield from ((item, result()) for item, result in flying)


def _in_processes(task: bytes, items: Iterable[T], jobs: int) -> Iterator[tuple[T, Any]]:
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _follow_parent)
    try:
        yield from _in_order(
            items, lambda item: pool.submit(_run, __version__, task, item).result, lambda: jobs
        )
    except BrokenProcessPool as error:
        raise WorkerError("a worker died, perhaps for lack of memory; try fewer --jobs") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def follow(parent: Any) -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, args=[multiprocessing.parent_process()], daemon=True).start()


def _on_cluster(task: bytes, items: Iterable[T], address: str) -> Iterator[tuple[T, Any]]:
    distributed = require("distributed", "--scheduler")
    try:
        client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WorkerError(f"no dask scheduler answers at {address}: {error}") from error
    with client:
        # Submitted, not scattered: the scheduler can then make again all that a lost worker held.
        shared = client.submit(bytes, task, pure=False)

        def submit(item: T) -> Callable[[], Any]:
            future = client.submit(_run, __version__, shared, item, pure=False)
            return partial(_result, distributed, client, future)

        try:
            yield from _in_order(items, submit, lambda: max(sum(client.nthreads().values()), 1))
        except distributed.KilledWorker as error:
            raise WorkerError("one frame ended several workers; give them more memory") from error
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise WorkerError(f"the scheduler at {address} is gone") from error


def _result(distributed: Any, client: Any, future: Any) -> Any:
    staffed = time.monotonic()
    while time.monotonic() - staffed < _WORKER_WAIT_S:
        with suppress(distributed.TimeoutError):
            return future.result(_POLL_S)
        staffed = time.monotonic() if client.nthreads() else staffed
    raise WorkerError(f"the cluster has had no worker for {_WORKER_WAIT_S} s")


def _run(version: str, task: bytes, item: Any) -> Any:
    if version != __version__:
        raise WorkerError(f"a worker runs lime3d_ros {__version__}, not {version}")
    return _unpacked(task)(item)


@lru_cache(maxsize=2)
def _unpacked(task: bytes) -> Any:
    """Load a task, and so its model, once per worker."""
    return pickle.loads(task)
