"""Random poles, plants, buildings and clutter. Each stands on z = 0, in metres."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from .solids import Solid, box, ellipsoid, rod


def pole(rng: Generator) -> list[Solid]:
    """Make a post, a sign, a traffic light, a street lamp or a bare trunk."""
    u = rng.uniform
    kind = rng.choice(["post", "sign", "light", "lamp", "trunk"])
    height = {"post": u(0.9, 6), "lamp": u(4, 9)}.get(kind, u(2.2, 4.2))
    radius = {"sign": u(0.03, 0.05), "trunk": u(0.08, 0.35)}.get(kind, u(0.04, 0.14))
    lean = rng.normal(0, 0.06 if kind == "trunk" else 0.01, 2) * height
    solids = [rod((0, 0, 0), (*lean, height), radius)]
    if kind == "sign":
        half = u(0.15, 0.55)
        solids.append(box((0.03, 0.07), (-half, half), (height - u(0.3, 1.1), height)))
    elif kind == "light":
        solids.append(box((0, u(0.25, 0.5)), (-0.2, u(0.2, 0.6)), (height - u(0.7, 1.2), height)))
    elif kind == "lamp":
        solids.append(rod((*lean, height), (u(0.4, 2.5), 0, height + u(0, 0.4)), 0.07))
    return solids


def vegetation(rng: Generator) -> list[Solid]:
    """Make a tree, a bush or a hedge."""
    u = rng.uniform
    kind = rng.choice(["tree", "bush", "hedge"], p=[0.45, 0.35, 0.2])
    if kind == "hedge":
        hedge = box((-u(0.8, 5), u(0.8, 5)), (-u(0.3, 0.8), u(0.3, 0.8)), (0, u(0.7, 2.4)))
        return [hedge.porous(u(0.7, 1), u(0.25, 0.7))]
    reach = u(1, 3.2) if kind == "tree" else u(0.35, 1.5)
    middle = u(1.6, 3.2) + reach if kind == "tree" else reach * u(0.4, 1.2)
    solids = [rod((0, 0, 0), (0, 0, middle), u(0.07, 0.3))] if kind == "tree" else []
    for _ in range(rng.integers(2, 8)):
        centre = np.array([0, 0, middle]) + u(-0.55, 0.55, 3) * reach
        solids.append(
            ellipsoid(centre, u(0.4, 0.8, 3) * reach).porous(u(0.3, 0.9), reach * u(0.3, 1))
        )
    return solids


def structure(rng: Generator, length_m: float | None = None) -> list[Solid]:
    """Make a wall, or a building with windows whose front faces -y."""
    u = rng.uniform
    x = (length_m or u(1.5, 5) ** 2) / 2
    if length_m is None and rng.random() < 0.4:
        return [box((-x, x), (0, u(0.15, 0.5)), (0, u(1.8, 4)))]
    height, depth, bays = u(3, 10), u(3, 10), max(1, int(2 * x / u(2, 4)))
    recess, pier, sill = u(0.03, 0.5), u(0.2, 0.7), u(0.2, 1.2)
    solids = [box((-x, x), (recess, depth), (0, height)).porous(u(0.6, 1.5))]
    solids += [
        box((at - pier, at + pier), (0, recess), (0, height))
        for at in np.linspace(pier - x, x - pier, bays + 1)
    ]
    floors = np.arange(0, height - 1, 3.0)
    return solids + [box((-x, x), (0, recess), (max(z - 0.6, 0), z + sill)) for z in floors]


def clutter(rng: Generator) -> list[Solid]:
    """Make a fence, a barrier, a bin, a cabinet, a bench or a heap."""
    u = rng.uniform
    kind = rng.choice(
        ["fence", "barrier", "bin", "cabinet", "bench", "heap"], p=[0.3, 0.2, 0.1, 0.15, 0.07, 0.18]
    )
    x, y, height = u(0.25, 0.8), u(0.15, 0.5), u(0.5, 1.4)
    if kind == "fence":
        x, height = u(0.6, 2.4) ** 2, u(0.8, 2)
        posts = [rod((at, 0, 0), (at, 0, height), 0.04) for at in np.arange(-x, x, u(1, 2.5))]
        rails = [rod((-x, 0, z), (x, 0, z), 0.03) for z in (height * 0.3, height * 0.95)]
        return [*posts, *rails, box((-x, x), (0, 0.03), (0.1, height)).porous(u(0, 1.3))]
    if kind == "barrier":
        return [
            box((-u(0.5, 6), u(0.5, 6)), (0, u(0.1, 0.6)), (max(u(-0.5, 0.45), 0), u(0.5, 1.3)))
        ]
    if kind == "bin":
        return [rod((0, 0, 0), (0, 0, u(0.6, 1.2)), u(0.2, 0.4))]
    if kind == "cabinet":
        return [box((-x, x), (-y, y), (0, height * u(1, 1.5)))]
    if kind == "bench":
        x = u(0.7, 1.1)
        legs = [box((at, at + 0.08), (0, 0.45), (0, 0.45)) for at in (-x, x - 0.08)]
        return [*legs, box((-x, x), (0, 0.45), (0.4, 0.46)), box((-x, x), (0.42, 0.48), (0.5, 0.9))]
    corners = u([-1.2, -0.7, 0.3], [0.8, 0.3, 1.3], (rng.integers(2, 6), 3))
    return [box((a, a + u(0.2, 1)), (b, b + u(0.2, 1)), (0, top)) for a, b, top in corners]


def jumble(rng: Generator) -> list[Solid]:
    """Make a verge, a shelter, something small, or things that touch and so form one segment."""
    u = rng.uniform
    kind = rng.choice(["verge", "shelter", "small", "touching"], p=[0.25, 0.1, 0.25, 0.4])
    x, y, height = u(0.8, 2.4) ** 2, u(0.1, 1.5), u(0.3, 1.2)
    if kind == "small":
        blobs = rng.normal([0, 0, height / 2], [0.15, 0.15, height / 3], (rng.integers(1, 6), 3))
        weeds = [ellipsoid(at, u(0.05, 0.3, 3)).porous(u(0.2, 1), 0.3) for at in blobs]
        return [rod((0, 0, 0), (0, 0, height), u(0.02, 0.15)), *weeds]
    if kind == "shelter":
        top = u(2, 4)
        legs = [
            rod((at, side, 0), (at, side, top), 0.07) for at in (-x / 2, x / 2) for side in (-y, y)
        ]
        return [*legs, box((-x * 0.7, x * 0.7), (-y, y), (top - u(0.3, 1.2) ** 2, top))]
    solids: list[Solid] = []
    if kind == "verge":
        bank = box((-x, x), (-y, y), (0, height)).cut((0, -y, 0.2), (0, -u(0.2, 2), 1))
        solids.append(bank.porous(u(0.6, 1.5), u(0, 0.5)))
    for _ in range(rng.integers(1, 3) + (kind == "touching")):
        offset = u([-x, -y, 0], [x, y, 0]) * (1 if kind == "verge" else 0.5)
        shape = (pole, vegetation, clutter)[rng.integers(3)]
        solids += [solid.moved(offset) for solid in shape(rng)]
    return solids
