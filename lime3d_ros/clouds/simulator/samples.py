"""Single objects as some LiDAR would see them: training data and exemplars."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ...arrays import Array
from .lidar import Body, Lidar, ranges_to, yaw_matrix
from .people import cyclist, pedestrian
from .scenery import clutter, pole, structure, vegetation
from .solids import Solid, box
from .vehicles import car, large_vehicle

Shape = Callable[[Generator], list[Solid]]
SHAPES: dict[str, Shape] = {
    "car": car,
    "large_vehicle": large_vehicle,
    "pedestrian": pedestrian,
    "cyclist": cyclist,
    "pole": pole,
    "vegetation": vegetation,
    "structure": structure,
    "unknown": clutter,
}
# Of common sensors from 16 to 128 beams, in degrees: beam spacing, lowest and highest beam.
_SENSORS = (
    (2.0, -15, 15),
    (1.33, -30.7, 10.7),
    (1.33, -30.7, 10.7),
    (1.0, -16, 15),
    (0.7, -22.5, 22.5),
    (0.42, -24.8, 2.5),
    (0.42, -24.8, 2.5),
    (0.33, -25, 15),
    (0.2, -17.6, 2.4),
    (0.15, -25, 15),
)
_MOST_RAYS = 2500


def sample_object(class_name: str, rng: Generator, min_points: int = 25) -> Array:
    """Scan a random object of a class with a random sensor, in that sensor's frame (N, 3)."""
    return sample_box(SHAPES[class_name], rng, min_points)[0]


def sample_box(shape: Shape, rng: Generator, min_points: int = 25) -> tuple[Array, Array]:
    """Give a random object's points (N, 3), and the ground's (M, 3) inside a box around it."""
    while True:
        body = Body(shape(rng))
        for _ in range(3):
            points, ground = _scan(body, rng)
            if len(points) >= min_points:
                return points, ground


def _scan(body: Body, rng: Generator) -> tuple[Array, Array]:
    u = rng.uniform
    lidar = _lidar(rng)
    distance = np.abs(body.bounds[:, :2]).max() + np.exp(u(np.log(2.5), np.log(55)))
    position = np.array([distance, 0, -u(1.6, 2.3) if rng.random() < 0.75 else -u(0.4, 3)])
    # Traffic mostly runs along the sensor's own road, so it is often seen end on.
    yaw = u(0, 2 * np.pi) if rng.random() < 0.65 else rng.normal(np.pi * rng.integers(2), 0.2)
    label = body.bounds + u(0, 0.2) * np.array([[-1], [1]])
    label[0, 2] = -0.1
    beams, columns = lidar.window(Body([box(*label.T)]), position, yaw)
    some = np.sort(rng.permutation(len(beams))[:_MOST_RAYS])
    rays = lidar.rays(beams[some], columns[some])
    to_body = ranges_to(body, position, yaw, rays, rng)
    to_ground = position[2] / np.minimum(rays[2], -1e-6)
    ranges = np.minimum(to_body, to_ground) + rng.normal(0, u(0.005, 0.025), len(some))
    ranges += rng.normal(0, u(0, 0.025), len(lidar.elevations))[beams[some]]
    points = (rays * ranges).T
    local = (points - position) @ yaw_matrix(yaw)
    returned = ((local > label[0]) & (local < label[1])).all(axis=1)
    returned &= rng.random(len(some)) > u(0, 0.5) ** 2
    points, on_body = points[returned].astype(np.float32), (to_body < to_ground)[returned]
    return points[on_body], points[~on_body]


def _lidar(rng: Generator) -> Lidar:
    spacing, lowest, highest = _SENSORS[rng.integers(len(_SENSORS))]
    degrees = np.arange(lowest, highest, spacing) + rng.normal(0, 1)
    degrees += rng.normal(0, 0.12 * min(spacing, 0.5), len(degrees))
    return Lidar(np.radians(degrees), int(np.exp(rng.uniform(np.log(900), np.log(4000)))))
