"""Random pedestrians and two-wheelers. Each faces +x and stands on z = 0, in metres."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from ...arrays import Array
from .solids import Solid, box, ellipsoid, rod


def pedestrian(rng: Generator) -> list[Solid]:
    """Make a person who stands, walks or sits, perhaps with a bag, a coat or an umbrella."""
    u = rng.uniform
    size = u(1.15, 1.5) / 1.75 if rng.random() < 0.06 else u(1.5, 1.97) / 1.75
    stride = u(-0.45, 0.45) * (1 if rng.random() < 0.7 else 0.15)
    hip = np.array([0, 0, size * (0.94 - 0.2 * stride**2)])
    feet = [
        np.array([side * stride * size, side * u(0.06, 0.17), u(0.03, 0.12)]) for side in (-1, 1)
    ]
    seated = rng.random() < 0.05
    if seated:
        hip[2] = u(0.45, 0.6)
        feet = [foot * [0.2, 1, 1] + [0.45, 0, 0] for foot in feet]
    hands = [
        hip + np.array([-side * stride * u(0.2, 0.9), side * u(0.22, 0.33), u(-0.15, 0)])
        if rng.random() < 0.75
        else hip + np.array([u(0.15, 0.4), side * u(0.05, 0.3), u(0.1, 0.5)])
        for side in (-1, 1)
    ]
    solids = _person(rng, size, hip, u(-0.05, 0.22), feet, hands, 0.25 if seated else u(0, 0.1))
    if rng.random() < 0.2:
        solids.append(ellipsoid(hip, (u(0.16, 0.24), u(0.2, 0.27), u(0.4, 0.6))))
    if rng.random() < 0.25:
        solids.append(ellipsoid(hands[0] - [0, 0.04, 0.17], (u(0.12, 0.25), 0.09, u(0.12, 0.25))))
    if rng.random() < 0.03:
        rim = (0.1, 0.1, 1.75 * size)
        solids.append(ellipsoid(rim, (0.5, 0.5, 0.25)).cut(rim, (0, 0, -1)))
    return solids


def cyclist(rng: Generator) -> list[Solid]:
    """Make a bicycle, scooter or motorcycle, most often with a rider."""
    u = rng.uniform
    motor = rng.random() < 0.35
    axle, radius = (u(0.6, 0.78), u(0.24, 0.33)) if motor else (u(0.5, 0.6), u(0.29, 0.36))
    seat = np.array([u(-0.35, -0.15), 0, u(0.72, 0.86) if motor else u(0.82, 1.05)])
    bar = np.array([axle - u(0.15, 0.3), 0, u(0.9, 1.15)])
    grips = [bar + np.array([-0.05, side * u(0.22, 0.34), 0]) for side in (-1, 1)]
    crank, tube, thick = np.array([-0.08, 0, 0.3]), u(0.025, 0.045), 0.07 if motor else 0.03
    solids = [rod(grips[0], grips[1], tube), rod(bar, (axle, 0, radius), tube + thick / 2)]
    spokes = u(0.4, 0.9) if motor else u(0.05, 0.4)
    for x in (-axle, axle):
        solids.append(rod((x, -thick, radius), (x, thick, radius), radius).porous(spokes))
        angles = np.linspace(0, 2 * np.pi, 8)
        rim = np.column_stack(
            [x + radius * np.cos(angles), 0 * angles, radius * (1 + np.sin(angles))]
        )
        solids += [rod(rim[i], rim[i + 1], thick).porous(0.8) for i in range(7)]
    if motor:
        solids += [
            ellipsoid((u(-0.35, -0.1), 0, 0.55), (u(0.55, 0.8), u(0.17, 0.27), u(0.24, 0.32))),
            ellipsoid((axle - 0.2, 0, u(0.65, 0.85)), (u(0.18, 0.32), u(0.15, 0.28), u(0.2, 0.45))),
        ]
    else:
        rear = np.array([-axle, 0, radius])
        frame = (
            (seat, crank),
            (crank, bar),
            (seat - [0, 0, 0.15], bar - [0, 0, 0.15]),
            (rear, seat),
        )
        solids += [rod(start, end, tube) for start, end in frame] + [
            ellipsoid(seat, (0.14, 0.08, 0.04))
        ]
    if rng.random() < 0.3:
        solids.append(box((-axle - 0.25, -axle + 0.15), (-0.19, 0.19), (u(0.4, 0.8), u(0.85, 1.1))))
    if rng.random() < 0.8:
        turn = u(0, 2 * np.pi)
        pedal = np.array([np.cos(turn), 0, np.sin(turn)]) * (0.0 if motor else 0.17)
        feet = [
            crank + side * (pedal + np.array([0, 0.24 if motor else 0.14, 0])) for side in (-1, 1)
        ]
        if rng.random() < 0.15:
            feet[0] = np.array([seat[0] + 0.1, -0.4, 0.05])
        lean = u(0, 0.5) if motor else u(0.1, 0.9)
        hip = seat + np.array([0, 0, 0.06])
        solids += _person(rng, u(0.9, 1.08), hip, lean, feet, grips, u(0.2, 0.32))
    return solids


def _person(
    rng: Generator,
    size: float,
    hip: Array,
    lean: float,
    feet: list[Array],
    hands: list[Array],
    knee_bend: float,
) -> list[Solid]:
    girth = size * rng.uniform(0.85, 1.35)
    spine = size * np.array([np.sin(lean), 0, np.cos(lean)])
    solids = [
        ellipsoid(hip + spine * along, girth * np.array([0.125, wide, 0.2]))
        for along, wide in ((0.03, 0.175), (0.22, 0.165), (0.39, 0.195))
    ]
    solids.append(ellipsoid(hip + spine * 0.58 + [0.02, 0, 0.11 * size], (0.105, 0.09, 0.13)))
    if rng.random() < 0.25:
        solids.append(ellipsoid(hip + spine * 0.3 - [0.2, 0, 0], (0.13, 0.16, 0.23)))
    for side, foot, hand in zip((-1, 1), feet, hands, strict=True):
        across = np.array([0, side * girth, 0])
        thigh, shoulder = hip + 0.085 * across, hip + spine * 0.5 + 0.19 * across
        knee = (thigh + foot) / 2 + [knee_bend, 0, knee_bend / 3]
        elbow = (shoulder + hand) / 2 + 0.03 * across - [0.05, 0, 0.04]
        limbs = (
            (thigh, knee, 0.085),
            (knee, foot, 0.06),
            (shoulder, elbow, 0.052),
            (elbow, hand, 0.04),
        )
        solids += [rod(start, end, radius * girth) for start, end, radius in limbs]
        solids.append(ellipsoid(foot + np.array([0.06, 0, 0]), (0.14, 0.055, 0.055)))
    return solids
