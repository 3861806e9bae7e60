"""An endless street, scanned from a car that drives along it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...settings import Settings, setting
from .lidar import Body, Lidar, ranges_to, yaw_matrix
from .samples import SHAPES
from .scenery import structure

LOOP_S = 20.0
"""The street repeats after this long."""
_LENGTH_M, _SPEED_M_S, _MOUNT_M, _RANGE_M = 120.0, 6.0, 1.8, 58.0
# Rows along the street: distance to the left, speed, places along it, and the classes there.
# Every speed but a walker's brings its row back to the start after one loop.
_ROWS = (
    (0.0, 6.0, (14, 100), ("car",)),
    (3.6, -6.0, (22, 52, 84, 112), ("car", "large_vehicle")),
    (-2.3, 6.0, (8, 70), ("cyclist",)),
    (-4.9, 0.0, range(2, 110, 13), ("car",)),
    (7.0, 0.0, range(9, 120, 24), ("car",)),
    (-7.2, 0.0, range(5, 120, 12), ("pole", "vegetation", "pole", "unknown")),
    (9.6, 0.0, range(1, 120, 15), ("vegetation", "pole")),
    (-9.6, 1.2, range(11, 120, 17), ("pedestrian",)),
    (11.8, -1.2, range(6, 120, 24), ("pedestrian",)),
    (-14.0, 0.0, range(10, 120, 20), ("structure",)),
    (16.0, 0.0, range(0, 120, 20), ("structure",)),
)


@dataclass(frozen=True)
class SimulatorSettings(Settings):
    """The simulated sensor and street."""

    beams: int = setting(64, "Beams of the simulated LiDAR.", within=(8, 128))
    seed: int = setting(0, "Seed of the simulated street.", within=(0, 2**32 - 1))


@dataclass(frozen=True)
class TrueObject:
    """An object's identity, class and box, in the sensor's frame."""

    object_id: int
    class_name: str
    centre: Array
    size: Array
    yaw: float


@dataclass(frozen=True)
class Scan:
    """`points` (N, 3), the `object_id` (N,) that each hit or -1 for ground, and those objects."""

    points: Array
    object_of_point: Array
    objects: list[TrueObject]


@dataclass(frozen=True)
class _Actor:
    class_name: str
    body: Body
    x: float
    y: float
    speed: float
    yaw: float


class Street:
    """Gives the scan at any time. The same settings and time give the same scan."""

    def __init__(self, settings: SimulatorSettings) -> None:
        self._seed = settings.seed
        self._lidar = Lidar(np.radians(np.linspace(-22, 12, settings.beams)), 1024)
        self._rays = self._lidar.rays(*np.indices((settings.beams, 1024)).reshape(2, -1))
        self._actors = list(_populate(np.random.default_rng(settings.seed)))

    def scan(self, time_s: float) -> Scan:
        """Cast every ray."""
        rng = np.random.default_rng([self._seed, round(time_s * 1000)])
        ranges = _MOUNT_M / np.maximum(-self._rays[2], 1e-6)
        owner = np.full(len(ranges), -1)
        objects = []
        for object_id, actor in enumerate(self._actors):
            travelled = actor.x + (actor.speed - _SPEED_M_S) * time_s
            x = (travelled + _LENGTH_M / 2) % _LENGTH_M - _LENGTH_M / 2
            position = np.array([x, actor.y, -_MOUNT_M])
            beams, columns = self._lidar.window(actor.body, position, actor.yaw)
            rays = beams * self._lidar.columns + columns
            found = ranges_to(actor.body, position, actor.yaw, self._rays[:, rays], rng)
            nearer = found < ranges[rays]
            ranges[rays[nearer]], owner[rays[nearer]] = found[nearer], object_id
            low, high = actor.body.bounds
            centre = position + yaw_matrix(actor.yaw) @ (low + high) / 2
            objects.append(TrueObject(object_id, actor.class_name, centre, high - low, actor.yaw))
        returned = np.flatnonzero(ranges < _RANGE_M)
        noisy = ranges[returned] + rng.normal(0, 0.015, len(returned))
        points = (self._rays[:, returned] * noisy).T.astype(np.float32)
        seen = np.unique(owner[returned])
        return Scan(points, owner[returned], [objects[index] for index in seen if index >= 0])


def _populate(rng: np.random.Generator) -> Iterator[_Actor]:
    for y, speed, places, classes in _ROWS:
        for index, x in enumerate(places):
            name = classes[index % len(classes)]
            solids = (
                structure(rng, rng.uniform(12, 17)) if name == "structure" else SHAPES[name](rng)
            )
            turned = y < 0 if name == "structure" else speed < 0
            yield _Actor(name, Body(solids), x + rng.uniform(-1, 1), y, speed, np.pi * turned)
