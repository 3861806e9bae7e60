"""Random cars, trucks and buses. Each faces +x and stands on z = 0, in metres."""

from __future__ import annotations

from itertools import product

from numpy.random import Generator

from .solids import Solid, box, ellipsoid, rod

# Ranges of length, width, height; then, as shares of the length: bonnet, boot, rear rake.
_CARS = {
    "saloon": ((4.1, 5.2), (1.65, 1.92), (1.35, 1.52), (0.24, 0.3), (0.1, 0.18), (0.12, 0.2)),
    "hatchback": ((3.3, 4.4), (1.55, 1.82), (1.38, 1.6), (0.16, 0.27), (0.01, 0.03), (0.06, 0.16)),
    "estate": ((4.2, 5.0), (1.68, 1.9), (1.4, 1.6), (0.22, 0.29), (0.01, 0.03), (0.05, 0.12)),
    "suv": ((4.1, 5.4), (1.75, 2.05), (1.6, 1.95), (0.2, 0.29), (0.01, 0.03), (0.02, 0.1)),
    "van": ((4.3, 6.1), (1.75, 2.05), (1.8, 2.6), (0.06, 0.2), (0.0, 0.01), (0.01, 0.03)),
    "pickup": ((4.9, 5.9), (1.75, 2.05), (1.65, 1.95), (0.21, 0.27), (0.28, 0.38), (0.01, 0.04)),
}


def car(rng: Generator) -> list[Solid]:
    """Make a saloon, hatchback, estate, SUV, van or pickup."""
    u = rng.uniform
    kind = rng.choice(list(_CARS), p=[0.25, 0.25, 0.12, 0.18, 0.13, 0.07])
    length, width, height, bonnet, boot, rake = (u(*limits) for limits in _CARS[kind])
    x, y, waist = length / 2, width / 2, min(height * u(0.6, 0.68), 1.3)
    front, back = x - bonnet * length, -x + boot * length
    roof_front = front - (height - waist) * (u(0.6, 1.1) if kind == "van" else u(1.0, 2.0))
    roof_back, roof_y, corner = back + rake * length, y - u(0.1, 0.3), u(0.2, 0.5)
    body = (
        box((-x, x), (-y, y), (u(0.17, 0.33), waist))
        .cut((front, 0, waist), (u(0.08, 0.22), 0, 1))
        .cut((x, 0, waist * u(0.5, 0.7)), (1, 0, u(0.4, 1.2)))
        .cut((-x, 0, waist * u(0.5, 0.7)), (-1, 0, u(0.1, 0.5)))
        .cut((x, y - corner, 0), (1, 1, 0), mirror_y=True)
        .cut((x, y / 3, 0), (1, u(0.1, 0.3), 0), mirror_y=True)
        .cut((-x, y - corner * u(0.4, 1), 0), (-1, 1, 0), mirror_y=True)
        .cut((-x, y / 3, 0), (-1, u(0.03, 0.2), 0), mirror_y=True)
        .cut((0, y, waist * 0.7), (0, 1, u(0.05, 0.3)), mirror_y=True)
    )
    cabin = (
        box((back, front), (-y, y), (waist, height))
        .cut((front, 0, waist), (height - waist, 0, front - roof_front))
        .cut((back, 0, waist), (waist - height, 0, roof_back - back))
        .cut((0, y - 0.05, waist), (0, height - waist, y - 0.05 - roof_y), mirror_y=True)
    )
    solids = [
        body.porous(u(0.3, 1.6), u(0, 0.3) ** 2),
        cabin.porous(u(0, 0.9) ** 2),
        cabin.cut((0, 0, height - u(0.06, 0.16)), (0, 0, -1)).porous(u(0.4, 1.6)),
        *_wheels((x - u(0.75, 1), u(0.7, 1.1) - x), y, u(0.29, 0.38)),
    ]
    if kind == "van" and rng.random() < 0.6:
        solids.append(cabin.cut((roof_front - 0.6, 0, 0), (1, 0, 0)))
    middle = (roof_front + roof_back) / 2
    for side in (-1, 1):
        for low, high in ((front, roof_front), (middle, middle), (back, roof_back)):
            foot, top = (
                (low, side * (y - 0.12), waist),
                (high, side * (roof_y - 0.04), height - 0.05),
            )
            solids.append(rod(foot, top, u(0.035, 0.09)))
        solids.append(ellipsoid((middle, side * 0.38, waist), (0.14, 0.22, u(0.2, 0.36))))
        solids.append(ellipsoid((front - 0.35, side * (y + 0.06), waist + 0.06), (0.06, 0.1, 0.07)))
    return solids


def large_vehicle(rng: Generator) -> list[Solid]:
    """Make a bus or a truck."""
    return _bus(rng) if rng.random() < 0.35 else _truck(rng)


def _bus(rng: Generator) -> list[Solid]:
    u = rng.uniform
    x, y, height = u(3.6, 9 if rng.random() < 0.2 else 6.5), u(1.15, 1.3), u(2.8, 3.7)
    sill, lintel = u(1.1, 1.7), height - u(0.3, 0.7)
    hull = (
        box((-x, x), (-y, y), (u(0.25, 0.4), height))
        .cut((x, 0, sill), (1, 0, u(0, 0.2)))
        .cut((x, y - u(0.1, 0.3), 0), (1, 1, 0), mirror_y=True)
        .cut((0, y, height - u(0.1, 0.3)), (0, 1, 1), mirror_y=True)
    )
    pillars = int(2 * x / u(1.2, 1.8))
    return [
        hull.porous(u(0.05, 0.9), u(0, 1.5)),
        hull.cut((0, 0, sill), (0, 0, 1)),
        hull.cut((0, 0, lintel), (0, 0, -1)),
        hull.cut((u(-0.3, 0.6) - x, 0, 0), (1, 0, 0)),
        *(
            rod((at, side, sill), (at, side, lintel), 0.08)
            for at in (-x + 0.1 + i * (2 * x - 0.4) / pillars for i in range(pillars + 1))
            for side in (0.08 - y, y - 0.08)
        ),
        *_wheels((x * 0.6, -x * 0.5), y, 0.48),
    ]


def _truck(rng: Generator) -> list[Solid]:
    u = rng.uniform
    x = u(6, 8.5) if rng.random() < 0.2 else u(2.6, 5.2)
    y, cab_top, floor = (
        min(u(0.95, 1.15) + x * 0.04, 1.3),
        min(u(2, 2.6) + x * 0.13, 3.7),
        u(0.8, 1.3),
    )
    nose = u(0.7, 1.4) if rng.random() < 0.3 else 0.0
    cab_back, cab_y, top = x - nose - u(1.5, 2.2), y - u(0, 0.2), min(cab_top + u(0.1, 1.1), 4.1)
    cab = box((cab_back, x - nose), (-cab_y, cab_y), (u(0.3, 0.6), cab_top))
    cab = cab.cut((x - nose, 0, cab_top * 0.55), (1, 0, u(0.05, 0.5)))
    front = cab_back - u(0.1, 0.7)
    tank = (floor + top) / 2
    loads = [
        box((-x, front), (-y, y), (floor, top)),
        box((-x, front), (-y, y), (floor, floor + u(0.3, 1.5))),
        rod((-x, 0, tank), (front, 0, tank), min(y, tank - floor + 0.2)),
        box((-x, front), (-y, y), (floor - 0.3, top)).cut((-x, 0, floor + 0.4), (-1, 0, u(0.3, 1))),
    ]
    return [
        cab.porous(u(0.1, 0.8), 0.5),
        cab.cut((0, 0, cab_top * 0.6), (0, 0, 1)),
        cab.cut((0, 0, cab_top - 0.25), (0, 0, -1)),
        cab.cut((cab_back + 0.5, 0, 0), (1, 0, 0)),
        box((cab_back, x), (0.15 - cab_y, cab_y - 0.15), (0.45, cab_top * 0.55)),
        box((u(0, 0.6) - x, cab_back), (-0.5, 0.5), (0.5, floor)),
        box((0.05 - x, 0.15 - x), (0.1 - y, y - 0.1), (0.4, 0.55)),
        box((-x * 0.2, front), (0.1 - y, y - 0.1), (0.4, floor)).porous(u(0, 1)),
        loads[rng.choice(4, p=[0.55, 0.25, 0.08, 0.12])],
        *_wheels(
            (x - u(1, 1.4), -x * 0.5, *([-x * 0.5 - 1.2] if x > 4.2 else [])), y, u(0.38, 0.52)
        ),
    ]


def _wheels(axles: tuple[float, ...], y: float, radius: float) -> list[Solid]:
    return [
        rod((x, side * (y - 0.25), radius), (x, side * y, radius), radius).porous(0.8)
        for x, side in product(axles, (-1, 1))
    ]
