"""The geometry of the sensor's rays, worked out once for each range. Lengths are cells."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from core_sim.arrays import Ints

WORD = 8  # each sector's spots are padded to whole machine words


class RayTable(NamedTuple):
    line_of_ray: Ints  # rays with the same rounded end are one line
    line_starts: Ints  # into the steps, with one more at the end
    shared_steps: Ints  # that each line has in common with the one before
    spot_of_step: Ints
    spot_cells: Ints  # (spots, 2) x and y from the sensor
    sector_starts: Ints  # into the spots, with one more at the end
    crossing: Ints  # (2, y, x) the first and last line through each cell, counting twice round


@lru_cache(maxsize=32)
def ray_table(radius: int, rays: int, sectors: int) -> RayTable:
    angles = np.arange(rays) * 2 * np.pi / rays
    ends = np.rint(radius * np.stack([np.cos(angles), np.sin(angles)], 1)).astype(int)
    is_new = np.r_[True, np.diff(ends, axis=0).any(1)]
    lines = [_bresenham(x, y) for x, y in ends[is_new].tolist()]
    lengths = [len(line) for line in lines]
    shared = [0, *map(_common_steps, lines, lines[1:])]
    steps, line_of_step = np.concatenate(lines), np.repeat(np.arange(len(lines)), lengths)

    cells, cell_of_step = np.unique(steps, axis=0, return_inverse=True)
    sector = (np.degrees(np.arctan2(cells[:, 1], cells[:, 0])) + 1e-9) % 360 // (360 / sectors)
    members = [np.flatnonzero(sector == k) for k in range(sectors)]
    sector_starts = np.cumsum([0, *(len(own) + -len(own) % WORD for own in members)])
    spots, spot_cells = np.empty(len(cells), int), np.zeros((sector_starts[-1], 2), int)
    for own, start in zip(members, sector_starts, strict=False):
        spots[own] = start + np.arange(len(own))
    spot_cells[spots] = cells

    # On the right-hand side the first lines follow the last, so they count on from those.
    turns = line_of_step + len(lines) * ((steps[:, 0] > 0) & (line_of_step < len(lines) / 2))
    first, last = np.full((2, 2 * radius + 1, 2 * radius + 1), [[[2 * len(lines)]], [[-1]]])
    where = tuple((steps + radius).T[::-1])
    np.minimum.at(first, where, turns)
    np.maximum.at(last, where, turns)
    first[last < 0] = 0

    parts = is_new.cumsum() - 1, np.cumsum([0, *lengths]), shared, spots[cell_of_step.ravel()]
    return RayTable(
        *(np.array(p, np.intc) for p in (*parts, spot_cells, sector_starts, [first, last]))
    )


def _bresenham(end_x: int, end_y: int) -> Ints:
    """The 4-connected line from the origin, without its end."""
    across, down = abs(end_x), abs(end_y)
    # Steps in the order in which the true line crosses from cell to cell; on a tie, down first.
    crossings = np.r_[(2 * np.arange(down) + 1) * across, (2 * np.arange(across) + 1) * down]
    moves = np.repeat([[0, np.sign(end_y)], [np.sign(end_x), 0]], [down, across], axis=0)
    moves = moves[crossings.argsort(kind="stable")]
    return moves.cumsum(0) - moves


def _common_steps(a: Ints, b: Ints) -> int:
    length = min(len(a), len(b))
    return int((a[:length] == b[:length]).all(1).cumprod().sum())
