"""Slow, plain versions of the kernels, straight from their definitions. Cells are (x, y)."""

import heapq
import math
from fractions import Fraction

import numpy as np
from scipy import ndimage

from core_sim.kernels.grid import FREE, OCCUPIED, UNKNOWN

SEEDS = range(25)


def random_cells(rng, unknown=0.0):
    """Any size down to one cell, with blocks, single walls and patches of unknown."""
    shape = rng.integers(1, 45, 2)
    cells = np.full(shape, FREE, np.uint8)
    for value, share in ((OCCUPIED, rng.uniform(0, 0.25)), (UNKNOWN, unknown)):
        grain = rng.integers(1, 6)
        patches = (rng.random(shape) < share).repeat(grain, 0).repeat(grain, 1)
        cells[patches[: shape[0], : shape[1]]] = value
    cells[tuple(rng.integers(shape))] = FREE
    return cells


def free_cells(rng, cells, count):
    return rng.choice(np.argwhere(cells == FREE), count)[:, ::-1].astype(float)


def value(cells, x, y, outside=OCCUPIED):
    return cells[y, x] if 0 <= x < cells.shape[1] and 0 <= y < cells.shape[0] else outside


def unknown_in_view(cells, origin, heading, fov, radius):
    """Of a belief, whose outside is unknown."""
    seen = view(cells, origin, heading, fov, radius, UNKNOWN)
    return [cell for cell in seen if value(cells, *cell, UNKNOWN) == UNKNOWN]


def view(cells, origin, heading, fov, radius, outside=OCCUPIED):
    """The cells that the rays reach, with the walls that stop them."""
    seen = set()
    for ray in range(round(2 * heading - fov), round(2 * heading - fov) + round(2 * fov) + 1):
        angle = ray % 720 * 2 * np.pi / 720
        end_x, end_y = round(radius * np.cos(angle)), round(radius * np.sin(angle))
        across = down = 0
        while (across, down) != (abs(end_x), abs(end_y)):
            cell = (
                int(origin[0] + math.copysign(across, end_x)),
                int(origin[1] + math.copysign(down, end_y)),
            )
            seen.add(cell)
            if value(cells, *cell, outside) == OCCUPIED:
                break
            if abs(end_x) * (2 * down + 1) > abs(end_y) * (2 * across + 1):
                across += 1
            else:
                down += 1
    return seen


def touched(a, b):
    """The cells whose closed squares meet the segment."""
    (ax, ay), (bx, by) = ([Fraction(v) for v in point] for point in (a, b))
    half = Fraction(1, 2)
    for x in range(math.ceil(min(ax, bx) - half), math.floor(max(ax, bx) + half) + 1):
        for y in range(math.ceil(min(ay, by) - half), math.floor(max(ay, by) + half) + 1):
            side = abs((bx - ax) * (y - ay) - (by - ay) * (x - ax))
            if side <= (abs(bx - ax) + abs(by - ay)) * half:
                yield x, y


def sees(cells, a, b):
    return all(value(cells, x, y) == FREE for x, y in touched(a, b))


def distances(cells, start):
    found, queue = np.full(cells.shape, np.inf), [(0, int(start[0]), int(start[1]))]
    while queue:
        length, x, y = heapq.heappop(queue)
        if length < found[y, x]:
            found[y, x] = length
            for u in (x - 1, x, x + 1):
                for v in (y - 1, y, y + 1):
                    if all(value(cells, *cell) == FREE for cell in ((u, v), (u, y), (x, v))):
                        heapq.heappush(queue, (length + math.hypot(u - x, v - y), u, v))
    return found


def frontier(cells):
    return (cells == FREE) & ndimage.binary_dilation(cells == UNKNOWN, border_value=1)


def clusters(cells, radius):
    regions, count = ndimage.label(frontier(cells), np.ones((3, 3)))
    pending, done = [np.argwhere(regions == k + 1)[:, ::-1] for k in range(count)], set()
    while pending:
        points = pending.pop()
        offsets = points - points.mean(0)
        if np.hypot(*offsets.T).max() <= radius:
            done.add(frozenset(map(tuple, points.tolist())))
            continue
        spreads, axes = np.linalg.eigh(offsets.T @ offsets)
        axis = axes[:, 1] if spreads[1] - spreads[0] > 1e-9 else np.array([1, 0])
        axis = axis * np.sign(axis[0] if abs(axis[0]) > 1e-12 else axis[1])
        pending += [points[offsets @ axis < 1e-9], points[offsets @ axis >= 1e-9]]
    return done
