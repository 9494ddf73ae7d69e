# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""How much room a belief leaves behind a frontier: a pocket, a short cut, or open country."""

import numpy as np

from libc.math cimport M_PI, cos, fabs, hypot, sin

from core_sim.kernels.support.buffers cimport data
from core_sim.kernels.features.node_features cimport NEAR
from core_sim.kernels.grid cimport BORDER, FREE, UNKNOWN
from core_sim.kernels.places cimport Places, places_on

cdef enum:
    RAYS = 32
    LEAD_METRES = 4  # of known free space that a ray may cross before the unknown begins
    SAMPLES = 7  # a side of the square

SHARES = [(name, np.float32) for name in ("near", "far", "open", "joined", "room")]
UNKNOWN_DEPTH = np.dtype([*SHARES, ("way", np.float64, 2)], align=True)  # the struct UnknownDepth

cdef Point[RAYS] WAYS
cdef int ray
for ray in range(RAYS):
    WAYS[ray] = Point(cos(2 * M_PI * (ray + 0.5) / RAYS), sin(2 * M_PI * (ray + 0.5) / RAYS))


def unknown_depth(Grid grid not None, positions):
    """A UNKNOWN_DEPTH record for each position."""
    cdef Places places = places_on(grid, positions)
    result = np.zeros(places.size, UNKNOWN_DEPTH)
    cdef UnknownDepth* found = <UnknownDepth*>data(result)
    cdef Py_ssize_t i
    with nogil:
        for i in range(places.size):
            cast_rays(grid, places.items[i].at, found + i)
    return result


cdef void cast_rays(Grid grid, Point at, UnknownDepth* seen) noexcept nogil:
    """Fill a record of zeros."""
    cdef double lead = LEAD_METRES / grid.cell_size, reach = RAY_METRES / grid.cell_size
    cdef double begin, step, metres
    cdef int k, row, column, value
    cdef Point way
    for k in range(RAYS):
        way, step = WAYS[k], 1
        while (value := value_at(grid, at, way, step)) == FREE and step < lead:
            step += 1
        if value != UNKNOWN:
            continue
        begin = step
        while step < begin + reach and (value := value_at(grid, at, way, step)) == UNKNOWN:
            step += 2
        metres = min((step - begin) * grid.cell_size, <double>RAY_METRES)
        seen.near += min(metres / <double>NEAR, 1) / RAYS
        seen.far += metres / RAY_METRES / RAYS
        seen.open += <float>(value == UNKNOWN) / RAYS
        seen.joined += <float>(value == FREE) / RAYS
        seen.way.x += way.x * metres
        seen.way.y += way.y * metres
    metres = hypot(seen.way.x, seen.way.y) + 1e-9
    seen.way = Point(seen.way.x / metres, seen.way.y / metres)

    at = moved(at, seen.way, reach / 2)
    for row in range(-(SAMPLES // 2), SAMPLES // 2 + 1):
        for column in range(-(SAMPLES // 2), SAMPLES // 2 + 1):
            value = value_at(grid, at, Point(column, row), reach / (SAMPLES - 1))
            seen.room += <float>(value == UNKNOWN) / (SAMPLES * SAMPLES)


cdef void close_up(Grid grid, Point at, Point way, uint8_t* cells) noexcept nogil:
    """The cells around `at`, turned and flipped so that `way` points right and a little down."""
    cdef int row, column, right = 1 if way.x >= 0 else -1, down = 1 if way.y >= 0 else -1
    cdef bint swapped = fabs(way.y) > fabs(way.x)
    cdef Point step
    for row in range(-(CLOSE_UP // 2), CLOSE_UP // 2 + 1):
        for column in range(-(CLOSE_UP // 2), CLOSE_UP // 2 + 1):
            step = Point(row, column) if swapped else Point(column, row)
            step = Point(right * step.x, down * step.y)
            cells[0] = value_at(grid, at, step, 1)
            cells += 1


cdef inline int value_at(Grid grid, Point at, Point way, double steps) noexcept nogil:
    """Beyond the grid it is unknown, or a drone could tell the map's size from afar."""
    at = moved(at, way, steps)
    cdef int column = <int>(at.x + 0.5), row = <int>(at.y + 0.5)
    if 0 < column <= grid.width + BORDER and 0 < row <= grid.height + BORDER:
        return grid.cells[row * grid.stride + column]
    return UNKNOWN
