"""Kinds of generated floor plan. Each fills a (height, width) grid; lengths are in cells."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from core_sim.arrays import Bools
from core_sim.maps.realistic import building, pillars


def rooms(rng: Generator, height: int, width: int) -> Bools:
    """Overlapping rooms, each joined to the nearest earlier one by a corridor, with some loops."""
    free = np.zeros((height, width), bool)
    sizes = rng.integers(18, 50, (max(height * width // 2600, 6), 2))
    corners = rng.integers(0, (height, width) - sizes)
    centres = corners + sizes // 2
    for k, ((top, left), (rows, columns)) in enumerate(zip(corners, sizes, strict=True)):
        free[top : top + rows, left : left + columns] = True
        nearest = np.abs(centres[:k] - centres[k]).sum(1).argsort(kind="stable")
        for other in nearest[: 1 + (rng.random() < 0.25)]:
            (y0, x0), (y1, x1), half = centres[k], centres[other], rng.integers(3, 9)
            free[y0 - half : y0 + half, min(x0, x1) - half : max(x0, x1) + half] = True
            free[min(y0, y1) - half : max(y0, y1) + half, x1 - half : x1 + half] = True
    return free


def maze(rng: Generator, height: int, width: int) -> Bools:
    """A depth-first maze with a few walls taken out."""
    corridor, wall = rng.integers(7, 16), rng.integers(2, 9)
    rows, columns = height // (corridor + wall), width // (corridor + wall)
    plan = np.zeros((2 * rows - 1, 2 * columns - 1), bool)  # even places are rooms, odd are walls
    plan[0, 0], trail = True, [(0, 0)]
    while trail:
        y, x = trail[-1]
        steps = [
            (v, u)
            for v, u in ((y - 2, x), (y + 2, x), (y, x - 2), (y, x + 2))
            if 0 <= v < len(plan) and 0 <= u < plan.shape[1] and not plan[v, u]
        ]
        if steps:
            v, u = steps[rng.integers(len(steps))]
            plan[v, u] = plan[(y + v) // 2, (x + u) // 2] = True
            trail.append((v, u))
        else:
            trail.pop()
    plan |= (np.indices(plan.shape).sum(0) % 2 == 1) & (rng.random(plan.shape) < 0.1)
    down, across = (np.resize([corridor, wall], side) for side in plan.shape)
    return plan.repeat(down, 0).repeat(across, 1)


def warehouse(rng: Generator, height: int, width: int) -> Bools:
    """Rows of shelves between aisles, some cross aisles blocked, and a loading bay."""
    free = np.ones((height, width), bool)
    aisle, depth, length = rng.integers(5, 11), rng.integers(3, 9), rng.integers(20, 55)
    for top in range(rng.integers(aisle, 30), height - aisle - depth, aisle + depth):
        for left in range(aisle, width - aisle - 8, length + aisle):
            right = left + length + aisle * (rng.random() < 0.2)
            free[top : top + depth, left : min(right, width - aisle)] = False
    return free


def office(rng: Generator, height: int, width: int) -> Bools:
    """Walls one cell thick and doors of three or four, with corridors between the wings."""
    free = np.ones((height, width), bool)
    doors: list[Bools] = []
    _partition(rng, free, int(rng.integers(30, 50)), doors)
    for door in doors:
        door[:] = True
    return free


def _partition(rng: Generator, space: Bools, largest: int, doors: list[Bools]) -> None:
    space = space if len(space) >= space.shape[1] else space.T
    length, breadth = space.shape
    if length <= largest:
        return
    cut = rng.integers(length // 3, 2 * length // 3)
    corridor = rng.integers(5, 8) if length > 90 else 0
    for wall in sorted({cut, cut + corridor}):
        space[wall] = False
        for stretch in np.array_split(np.arange(1, breadth - 5), max(breadth // 25, 1)):
            first = rng.choice(stretch)
            # Opened last, and deeper than the wall, so that no later wall can block a door.
            doors.append(space[wall - 2 : wall + 3, first : first + rng.integers(3, 5)])
    _partition(rng, space[:cut], largest, doors)
    _partition(rng, space[cut + corridor + 1 :], largest, doors)


def hall(rng: Generator, height: int, width: int) -> Bools:
    """Open space with round or square pillars and a few screens."""
    free = np.ones((height, width), bool)
    gap, radius = rng.integers(18, 36), rng.integers(1, 5)
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    around = x * x + y * y > radius * radius * rng.choice([1.2, 2])
    for top in range(gap // 2, height - 14, gap):
        for left in range(gap // 2, width - 14, gap):
            v, u = np.add((top, left), rng.integers(-4, 5, 2))
            free[v : v + len(around), u : u + len(around)] &= around
    for _ in range(height * width // 6000):
        view = free if rng.random() < 0.5 else free.T
        v, u = rng.integers(6, np.subtract(view.shape, 6))
        view[v : v + 2, u : u + rng.integers(15, 50)] = False
    return free


# What `generated/train` mixes, in equal numbers of each tier.
FAMILIES: dict[str, Callable[[Generator, int, int], Bools]] = {
    family.__name__: family for family in (rooms, maze, warehouse, office, hall)
}
ALL_FAMILIES = FAMILIES | {"building": building, "pillars": pillars}
# These come in the sizes of what they stand for unless a tier is asked for: the median floor in
# cells, and the deviation of its logarithm.
NATURAL_SIZES = {"building": (4700, 0.6), "pillars": (3300, 0.4)}
