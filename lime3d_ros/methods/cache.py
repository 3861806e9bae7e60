"""A cache that is bounded in bytes, as masks and solvers range from 1 kB to many MB."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

import numpy as np

T = TypeVar("T")


class ArrayCache(Generic[T]):
    """Remembers the latest results of `make`, each as large as the arrays that it holds."""

    def __init__(self, make: Callable[..., T], megabytes: int) -> None:
        self._make, self._limit = make, megabytes * 10**6
        self._entries: OrderedDict[tuple[Hashable, ...], tuple[T, int]] = OrderedDict()
        self._lock = threading.Lock()

    def __call__(self, *key: Hashable) -> T:
        """Give `make(*key)`."""
        with self._lock:
            if entry := self._entries.get(key):
                self._entries.move_to_end(key)
                return entry[0]
        value = self._make(*key)
        size = sum(part.nbytes for part in vars(value).values() if isinstance(part, np.ndarray))
        if size <= self._limit * 2 / 3:
            with self._lock:
                self._entries[key] = value, size
                held = sum(size for _, size in self._entries.values())
                while held > self._limit:
                    held -= self._entries.popitem(last=False)[1][1]
        return value
