"""A spinning LiDAR's rays, and what they hit of one placed object."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from ...arrays import Array
from .solids import Solid, bounds_of, cast


def yaw_matrix(yaw: float) -> Array:
    """Give the rotation of column vectors about z."""
    cos, sin = np.cos(yaw), np.sin(yaw)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


@dataclass(frozen=True)
class Body:
    """Solids that move together."""

    solids: Sequence[Solid]

    @cached_property
    def bounds(self) -> Array:
        """Give the corners (2, 3) of their box."""
        return bounds_of(self.solids)


@dataclass(frozen=True)
class Lidar:
    """Beams at `elevations` (radians) that each fire `columns` times a turn, from the origin."""

    elevations: Array
    columns: int

    def rays(self, beams: Array, columns: Array) -> Array:
        """Give the unit directions (3, N) of N (beam, column) pairs."""
        azimuths, elevations = columns * (2 * np.pi / self.columns), self.elevations[beams]
        flat = np.cos(elevations)
        return np.array([flat * np.cos(azimuths), flat * np.sin(azimuths), np.sin(elevations)])

    def window(self, body: Body, position: Array, yaw: float) -> tuple[Array, Array]:
        """List the (beam, column) pairs that might hit a body."""
        turn, (low, high) = yaw_matrix(yaw), body.bounds
        x, y, z = turn @ np.array(list(product(*body.bounds.T))).T + position[:, None]
        sensor = -position @ turn
        nearest = np.hypot(*(np.clip(sensor, low, high) - sensor)[:2])
        slopes = np.arctan2(z, [[nearest], [np.hypot(x, y).max()]])
        beams = np.flatnonzero(
            (self.elevations >= slopes.min()) & (self.elevations <= slopes.max())
        )
        middle = np.arctan2(y.mean(), x.mean())
        bearings = middle + (np.arctan2(y, x) - middle + np.pi) % (2 * np.pi) - np.pi
        first, last = np.array([bearings.min(), bearings.max()]) * self.columns / (2 * np.pi)
        columns = np.arange(np.ceil(first), last).astype(int) % self.columns
        return np.repeat(beams, len(columns)), np.tile(columns, len(beams))


def ranges_to(
    body: Body, position: Array, yaw: float, rays: Array, rng: np.random.Generator
) -> Array:
    """Cast rays (3, N) from the origin at a placed body."""
    turn = yaw_matrix(yaw)
    return cast(body.solids, -position @ turn, turn.T @ rays, rng)
