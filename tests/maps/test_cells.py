import numpy as np
import pytest
from scipy import ndimage

from core_sim.maps.cells import to_cells, whole_cells


def metres(pixel, side, angle, shift):
    """The coordinates of a square of pixels, in a frame that is turned and shifted."""
    y, x = (np.indices((round(side / pixel),) * 2) + 0.5) * pixel - side / 2 + shift[:, None, None]
    return x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)


def situations(count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        pixel, cell = rng.choice([0.03, 0.05, 0.1]), rng.choice([0.4, 0.4, 0.3, 0.5])
        angle = rng.choice([0, rng.uniform(0, np.pi)])
        yield pixel, cell, rng, *metres(pixel, 12, angle, rng.uniform(0, 0.5, 2))


def regions_at(cells, pixel, cell, *places):
    """The region of the cell under the middle of each set of pixels."""
    regions, _ = ndimage.label(cells)
    return [regions[tuple((np.argwhere(p).mean(0) * pixel / cell).astype(int))] for p in places]


def test_every_door_that_a_drone_fits_stays_open_even_a_second_one():
    shut_by_whole_cells = 0
    for pixel, cell, rng, x, y in situations(120):
        wall, door = rng.uniform(1.5 * pixel, 1), rng.uniform(0.6, 0.8)
        doors = np.abs(np.abs(y) - 2) <= door / 2
        free = (np.maximum(np.abs(x), np.abs(y)) < 4) & ((np.abs(x) > wall / 2) | doors)
        cells, whole = to_cells(free, pixel, cell), whole_cells(free, cell / pixel)
        for side in (-1, 1):  # each half has one door
            half = whole_cells(side * y > 0, cell / pixel)
            rooms = [np.hypot(x - at, y - 2 * side) < 0.3 for at in (-2.5, 2.5)]
            left, right = regions_at(cells & half, pixel, cell, *rooms)
            assert left == right > 0
            shut_by_whole_cells += len(set(regions_at(whole & half, pixel, cell, *rooms))) > 1
        assert np.count_nonzero(cells & ~whole) * cell**2 < 3, "little else is opened"
    assert shut_by_whole_cells > 50


def test_a_narrow_corridor_opens_no_hole_in_the_thin_walls_beside_it():
    for pixel, cell, rng, x, y in situations(120):
        half, wall = rng.uniform(0.3 + pixel / 2, 0.4), 1.5 * pixel  # pixels jut into it
        halls = np.abs(x) > 2
        sealed = (np.abs(y) > half + wall) & (np.abs(x) < 2 - wall)
        free = (np.maximum(np.abs(x), np.abs(y)) < 4) & (halls | (np.abs(y) <= half) | sealed)
        places = [np.hypot(x - a, y - b) < 0.3 for a, b in ((-3, 0), (3, 0), (0, -2.5), (0, 2.5))]
        left, right, *rooms = regions_at(to_cells(free, pixel, cell), pixel, cell, *places)
        assert left == right
        assert len({0, left, *rooms}) == 4


@pytest.mark.parametrize("offset", range(8))
def test_a_crack_stays_shut(offset):
    free = np.ones((80, 80), bool)
    free[:, 41] = False
    free[32 + offset : 39 + offset, 41] = True  # 0.35 m
    assert ndimage.label(to_cells(free, 0.05, 0.4))[1] == 2


def test_a_dead_end_too_narrow_for_a_whole_cell_is_kept():
    free = np.zeros((40, 120), bool)
    free[:, :40] = free[9:23] = True
    assert to_cells(free, 0.05, 0.4)[:, 13].sum() == 1
