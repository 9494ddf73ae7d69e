from libc.stdint cimport uint8_t

from core_sim.kernels.grid cimport ROUNDER, Grid, Point

cpdef enum:
    CLOSE_UP = 19  # cells a side
    RAY_METRES = 30

cdef struct UnknownDepth:  # behind a frontier; all but the direction run from 0 to 1
    float near, far  # how far rays get through it, up to NEAR and up to RAY_METRES
    float open, joined  # the rays that meet nothing; those that come out at another frontier
    float room  # the unknown share of a square ahead, whatever the walls
    Point way  # unit vector, towards the most of it


cdef void close_up(Grid grid, Point at, Point way, uint8_t* cells) noexcept nogil


cdef inline Point moved(Point at, Point way, double steps) noexcept nogil:
    """Rounded as in `to_cells`, so that the sum is exact wherever on the grid it is made."""
    cdef double x = way.x * steps + <double>ROUNDER, y = way.y * steps + <double>ROUNDER
    return Point(at.x + (x - <double>ROUNDER), at.y + (y - <double>ROUNDER))
