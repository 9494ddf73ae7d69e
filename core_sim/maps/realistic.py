"""Generated stand-ins for real places. Each has about height x width cells of 0.4 m of floor."""

import numpy as np
from numpy.random import Generator

from core_sim.arrays import Bools, Floats
from core_sim.maps.map import cropped, largest_region

OUTSIDE, WALL, ROOM, CORRIDOR = range(4)


def building(rng: Generator, height: int, width: int) -> Bools:
    """Wings of rooms along corridors, square to each other or at an angle; some furnished."""
    area = height * width
    reach = int(4 * np.sqrt(area)) + 60
    plan = np.zeros((2 * reach, 2 * reach), np.uint8)
    furniture = rng.uniform(0.3, 1) * (rng.random() < 0.4)
    wings = 1 + rng.poisson(area / 7000)
    joints = [(np.array([reach, reach], float), rng.uniform(0, 90) * (rng.random() < 0.1))]
    for _ in range(2 * wings):
        missing = area - int(np.count_nonzero(plan >= ROOM))
        if missing < 0.15 * area:
            break
        wing, axis = _wing(rng, min(missing, area / wings * rng.uniform(1, 1.4)), furniture)
        origin, angle = joints.pop(rng.integers(len(joints)))
        along = _attach(plan, wing, axis, origin, angle)
        for share in (1, rng.choice([0, rng.uniform(0.2, 0.8)])):
            turn = rng.choice([-1, 1]) * (90 if rng.random() < 0.7 else rng.uniform(20, 70))
            joints.append((np.rint(origin + along * share * (wing.shape[1] - 4)), angle + turn))
    return largest_region(cropped(plan >= ROOM))


def _wing(rng: Generator, area: float, furniture: float) -> tuple[np.ndarray, int]:
    """Rooms on both sides of one corridor or two, along x; and the row of a corridor's middle."""
    corridor = int(rng.choice([3, 4, 5, 6, 8], p=[0.15, 0.35, 0.27, 0.15, 0.08]))
    bands = 3 if area > 3000 and rng.random() < 0.35 else 2
    depths = [int(rng.integers(*(17, 36) if rng.random() < 0.15 else (8, 15))) for _ in "abc"]
    length = max(int(1.2 * area / (sum(depths[:bands]) + corridor * (bands - 1))), 30)
    parts = [_rooms(rng, depths[0], length, furniture)]
    for band in range(1, bands):
        parts.append(np.full((corridor, length), CORRIDOR, np.uint8))
        parts.append(_rooms(rng, depths[band], length, furniture, band < bands - 1)[::-1])
    wing, axis = np.concatenate(parts), len(parts[0]) + corridor // 2
    if bands == 3:  # passages across the core close a loop
        for left in (1, length - 1 - corridor, rng.integers(1, length - corridor)):
            wing[axis : -len(parts[-1]), left : left + corridor] = CORRIDOR
    wing[:, [0, -1]] = WALL
    return wing, axis


def _rooms(
    rng: Generator, depth: int, length: int, furniture: float, is_core: bool = False
) -> np.ndarray:
    """A row of rooms whose doors face down; those of a core may also face up."""
    wall = int(rng.integers(1, 3))
    band = np.full((1 + depth + wall, length), WALL, np.uint8)
    usual, left, previous = max(int(rng.integers(6, 11)), depth // 2), 1, 0
    while left < length - 5:
        kind = str(rng.choice(["office", "large", "closets", "shut"], p=[0.68, 0.15, 0.12, 0.05]))
        across = usual + rng.integers(-1, 2)
        across = {"large": across * rng.integers(2, 5), "closets": rng.integers(4, 7)}.get(
            kind, across
        )
        right = int(left + across) if left + across < length - 7 else length - 1
        if kind != "shut":
            room = band[1 : 1 + depth, left:right]
            room[:] = ROOM
            _furnish(rng, room, furniture * (kind != "closets"))
            if kind == "closets" or (depth > 16 and rng.random() < 0.3):
                cut = rng.integers(3, depth - 3)
                room[cut] = WALL
                _door(rng, room[cut - 1 : cut + 2])
            if kind == "large" and rng.random() < 0.25:  # a lobby
                band[-wall:, left:right] = ROOM
            for _ in range(1 + (kind == "large" and rng.random() < 0.5)):
                _door(rng, band[-wall - 2 :, left:right])
            if is_core and rng.random() < 0.4:
                _door(rng, band[:3, left:right])
            if previous and rng.random() < 0.12:
                _door(rng, band[1 : 1 + depth, previous - 2 : left + 2].T)
        previous = right * (kind != "shut")
        left = right + 1 + (rng.random() < 0.3)
    return band


def _door(rng: Generator, wall: np.ndarray) -> None:
    """Open 0.8 or 1.2 m, through all the rows given."""
    width = 2 + (rng.random() < 0.3)
    first = rng.integers(wall.shape[1] - width + 1)
    wall[:, first : first + width] = ROOM


def _furnish(rng: Generator, room: np.ndarray, amount: float) -> None:
    """Desks, shelves and tables, half of them against a wall."""
    for _ in range(rng.poisson(amount * room.size / 35)):
        view = room if rng.random() < 0.5 else room.T
        rows, columns = rng.integers(1, 3), rng.integers(1, 5)
        top, left = rng.integers(0, np.maximum(np.subtract(view.shape, (rows, columns)), 0) + 1)
        top = rng.choice([top, top, 0, len(view) - rows])
        view[top : top + rows, left : left + columns] = WALL


def _attach(plan: np.ndarray, wing: np.ndarray, axis: int, origin: Floats, angle: float) -> Floats:
    """Lay a wing's corridor from `origin` (row, column) at `angle` degrees; return its direction.

    The corridor cuts through what is there. The rest of the wing only fills open ground.
    """
    sin, cos = np.sin(np.radians(angle)), np.cos(np.radians(angle))
    reach = int(np.hypot(*wing.shape))
    rows, columns = (
        np.arange(max(centre - reach, 0), min(centre + reach, side))
        for centre, side in zip(origin.astype(int), plan.shape, strict=True)
    )
    y, x = rows[:, None] - origin[0], columns - origin[1]
    v, u = np.rint(y * cos - x * sin + axis).astype(int), np.rint(y * sin + x * cos + 2).astype(int)
    new = np.pad(wing, 1)[(v + 1).clip(0, len(wing) + 1), (u + 1).clip(0, wing.shape[1] + 1)]
    old = plan[np.ix_(rows, columns)]
    plan[np.ix_(rows, columns)] = np.where((old == OUTSIDE) | (new == CORRIDOR), new, old)
    return np.array([sin, cos])


def pillars(rng: Generator, height: int, width: int) -> Bools:
    """Pillars of 0.4 to 1.6 m at random, at least 0.8 m apart, as in RACER's `pillar.pcd`."""
    stretch = rng.uniform(1, 1.5)
    free = np.ones((int(height / stretch), int(width * stretch)), bool)
    tries, thinnest = int(free.size / rng.uniform(6, 30)), rng.choice([1, 2, 2])
    corners = rng.integers(0, free.shape, (tries, 2))
    sides = thinnest + rng.integers(0, 2, (tries, 1)) + (rng.random((tries, 2)) < 0.25)
    for (top, left), (bottom, right) in zip(corners, corners + sides, strict=True):
        if free[max(top - 2, 0) : bottom + 2, max(left - 2, 0) : right + 2].all():
            free[top:bottom, left:right] = False
    return free
