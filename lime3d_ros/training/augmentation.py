"""Random changes to a z-up object (N, 3 + fields) that keep its class."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from ..arrays import Array

_FEWEST_POINTS = 14


def hide(points: Array, rng: Generator) -> Array:
    """Perhaps cut off one side, and perhaps thin. Suits any data."""
    if rng.random() < 0.3:
        angle = rng.uniform(0, 2 * np.pi)
        along = points[:, 0] * np.cos(angle) + points[:, 1] * np.sin(angle)
        points = _keep(points, along >= _between(along, rng.uniform(0, 0.4)))
    if rng.random() < 0.4:
        points = _keep(points, rng.random(len(points)) < rng.uniform(0.3, 1))
    return points


def distort(points: Array, rng: Generator) -> Array:
    """Stretch, tilt and jitter a little. Suits any data."""
    change = np.diag(rng.uniform(0.96, 1.04, 3)) + rng.normal(0, 0.015, (3, 3))
    moved = points.astype(np.float64)
    xyz = moved[:, :3] - moved[0, :3]
    moved[:, :3] = xyz @ change + rng.normal(0, rng.uniform(0.001, 0.015), xyz.shape)
    return moved


def resense(points: Array, rng: Generator, simulated: bool = False) -> Array:
    """Show an object (N, 3), given in its sensor's frame, as another sensor or crop might.

    A simulated object already has its own sensor's beams and, if any, its ground.
    """
    if not simulated and rng.random() < 0.5:
        points = _keep(points, on_beams(points, rng.uniform(0.7, 2.5), rng))
    floor = points[:, 2].min()
    if rng.random() < 0.3:  # taken for ground
        points = _keep(points, points[:, 2] > floor + rng.uniform(0.05, 0.35))
    elif not simulated and rng.random() < 0.45:
        points = with_ground(points, floor - rng.uniform(0, 0.25), rng)
    if rng.random() < 0.35:
        points = _occlude(points, rng)
    if rng.random() < 0.2:
        points = _with_strays(points, rng)
    return _bend(points, rng) if simulated or rng.random() < 0.5 else points


def on_beams(points: Array, spacing_degrees: float, rng: Generator) -> Array:
    """Say which of an HDL-64E's points (N,) a sensor with sparser beams would see."""
    degrees = np.degrees(np.arctan2(points[:, 2], np.hypot(points[:, 0], points[:, 1])))
    return (degrees + rng.uniform(0, spacing_degrees)) % spacing_degrees < 0.42


def with_ground(points: Array, level: float, rng: Generator) -> Array:
    """Add a few scan lines of ground under and just around an object."""
    count = int(len(points) * rng.uniform(0.1, 0.55) ** 2) + 1
    ends = points[rng.integers(len(points), size=(2, count))]
    ground = ends[0] + (ends[1] - ends[0]) * rng.random((count, 1))
    ground[:, :2] += rng.uniform(-1, 1, (count, 2)) * rng.uniform(0.1, 0.4)
    distance = np.hypot(ground[:, 0], ground[:, 1]) + 1e-6
    spacing = rng.uniform(0.05, 0.5)
    ground[:, :2] *= (np.round(distance / spacing) * spacing / distance)[:, None]
    ground[:, 2] = level + rng.normal(0, 0.015, count)
    return np.vstack([points, ground])


def _with_strays(points: Array, rng: Generator) -> Array:
    """Add mixed returns, or a bit of a neighbour."""
    reach = np.array([0.3, 0.3, 0])
    places = rng.uniform(points.min(axis=0) - reach, points.max(axis=0) + reach, (3, 3))
    strays = places[rng.integers(rng.integers(1, 4), size=rng.integers(1, 3 + len(points) // 25))]
    return np.vstack([points, strays + rng.normal(0, 0.05, strays.shape)])


def _occlude(points: Array, rng: Generator) -> Array:
    """Put a post, a corner, something low or the top of the field of view in the way."""
    x, y, z = points.T
    across = (y * x[0] - x * y[0]) / (np.hypot(x, y) + 1e-6) * rng.choice((-1, 1))
    kind = rng.random()
    if kind < 0.15:
        gap = np.ptp(across) * rng.uniform(0, 0.2)
        return _keep(points, abs(across - rng.choice(across)) > gap)
    if kind < 0.45:
        return _keep(points, across > _between(across, rng.uniform(0.1, 0.6)))
    if kind < 0.9:
        beside = across > _between(across, rng.uniform(0.4, 1.4))
        return _keep(points, beside | (z > _between(z, rng.uniform(0.2, 0.65))))
    return _keep(points, z < _between(z, rng.uniform(0.6, 0.95)))


def _bend(points: Array, rng: Generator) -> Array:
    """Warp smoothly and put on a slope, so that no exact shape is worth learning."""
    offsets = points - points[0]
    size = min(float(np.abs(offsets).max()), 3.0) + 0.1
    waves = np.sin(offsets @ rng.normal(0, 2.5 / size, (3, 3)) + rng.uniform(0, 2 * np.pi, 3))
    bent = points + waves @ rng.normal(0, 0.012 * size, (3, 3))
    bent[:, 2] += offsets[:, :2] @ rng.normal(0, 0.02, 2)
    return bent


def _between(values: Array, share: float) -> float:
    low = values.min()
    return float(low + (values.max() - low) * share)


def _keep(points: Array, chosen: Array) -> Array:
    return points.compress(chosen, 0) if np.count_nonzero(chosen) >= _FEWEST_POINTS else points
