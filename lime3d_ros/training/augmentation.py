"""Random changes to a z-up object (N, 3 + fields) that keep its class."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from ..arrays import Array

_FEWEST_POINTS = 14


def perturb(points: Array, rng: Generator) -> Array:
    """Hide a part, thin, stretch, tilt and jitter. Suits any data."""
    if rng.random() < 0.35:
        angle = rng.uniform(0, 2 * np.pi)
        along = points[:, 0] * np.cos(angle) + points[:, 1] * np.sin(angle)
        points = _keep(points, along >= along.min() + np.ptp(along) * rng.uniform(0, 0.4))
    if rng.random() < 0.4:
        points = _keep(points, rng.random(len(points)) < rng.uniform(0.3, 1))
    change = np.diag(rng.uniform(0.96, 1.04, 3)) + rng.normal(0, 0.015, (3, 3))
    xyz = points[:, :3] - points[0, :3]
    moved = points.astype(np.float64)
    moved[:, :3] = xyz @ change + rng.normal(0, rng.uniform(0, 0.015), xyz.shape)
    return moved


def resense(points: Array, rng: Generator, drop_beams: bool = True) -> Array:
    """Show an object, given in its sensor's frame, as another sensor and segmenter might."""
    if drop_beams and rng.random() < 0.55:
        degrees = np.degrees(np.arctan2(points[:, 2], np.hypot(points[:, 0], points[:, 1])))
        spacing = rng.uniform(0.7, 2.5)
        points = _keep(points, (degrees + rng.uniform(0, spacing)) % spacing < 0.42)
    floor, top = points[:, 2].min(), points[:, 2].max()
    if rng.random() < 0.1:  # a post or a person in front
        bearing = np.arctan2(points[:, 1], points[:, 0])
        points = _keep(
            points, abs(bearing - rng.choice(bearing)) > np.ptp(bearing) * rng.uniform(0, 0.2)
        )
    chance = rng.random()
    if chance < 0.35:  # taken for ground
        return _keep(points, points[:, 2] > floor + rng.uniform(0, 0.3))
    if chance < 0.45:  # behind something low
        return _keep(points, points[:, 2] > floor + (top - floor) * rng.uniform(0.1, 0.5))
    if chance < 0.75:
        return np.vstack([points, _ground_remnant(points, floor - rng.uniform(0, 0.2), rng)])
    return points


def _ground_remnant(points: Array, level: float, rng: Generator) -> Array:
    """Make a few scan lines of ground under and just around an object."""
    count = int(len(points) * rng.uniform(0.1, 0.5) ** 2) + 1
    ends = points[rng.integers(len(points), size=(2, count))]
    ground = ends[0] + (ends[1] - ends[0]) * rng.random((count, 1))
    ground[:, :2] += rng.uniform(-1, 1, (count, 2)) * rng.uniform(0.1, 0.4)
    distance = np.hypot(ground[:, 0], ground[:, 1]) + 1e-6
    spacing = rng.uniform(0.05, 0.5)
    ground[:, :2] *= (np.round(distance / spacing) * spacing / distance)[:, None]
    ground[:, 2] = level + rng.normal(0, 0.015, count)
    return ground


def _keep(points: Array, chosen: Array) -> Array:
    return points[chosen] if np.count_nonzero(chosen) >= _FEWEST_POINTS else points
