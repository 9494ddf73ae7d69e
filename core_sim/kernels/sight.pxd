from libc.stdint cimport int64_t, uint8_t
from libc.stdlib cimport llabs

from core_sim.kernels.grid cimport FREE, Grid, Point

cdef enum:
    SUBCELLS = 65536  # fixed point makes "passes exactly through a corner" an exact test


cdef inline int64_t fixed(double cells) noexcept nogil:
    return <int64_t>((cells + 0.5) * SUBCELLS + 0.5)


cdef inline int obstacles(Grid grid, Point a, Point b, int enough) noexcept nogil:
    """How many of the cells that a segment touches are not known free, counting up to `enough`."""
    cdef int64_t ax = fixed(a.x), ay = fixed(a.y), bx = fixed(b.x), by = fixed(b.y)
    cdef int64_t dx = llabs(bx - ax), dy = llabs(by - ay)
    cdef int64_t to_side = SUBCELLS - ax % SUBCELLS if bx > ax else ax % SUBCELLS
    cdef int64_t to_floor = SUBCELLS - ay % SUBCELLS if by > ay else ay % SUBCELLS
    # Negative while the segment meets the next column before the next row.
    cdef int64_t lead = to_side * dy - to_floor * dx if dy else -1
    cdef Py_ssize_t across = 1 if bx > ax else -1, down = grid.stride if by > ay else -grid.stride
    cdef const uint8_t* cell = grid.cells + ay // SUBCELLS * grid.stride + ax // SUBCELLS
    cdef int steps = llabs(bx // SUBCELLS - ax // SUBCELLS) + llabs(by // SUBCELLS - ay // SUBCELLS)
    cdef int count = cell[0] != FREE
    while steps and count < enough:
        if lead == 0:
            count += cell[across] != FREE
        cell += across if lead < 0 else down
        lead += dy * SUBCELLS if lead < 0 else -dx * SUBCELLS
        count += cell[0] != FREE
        steps -= 1
    return count


cdef inline bint sees(Grid grid, Point a, Point b) noexcept nogil:
    # Most long lines are blocked, and three probes find nearly all of those without a walk.
    cdef double x = a.x + 0.5, y = a.y + 0.5, dx = (b.x - a.x) / 4, dy = (b.y - a.y) / 4
    cdef int k, probes = FREE
    for k in range(1, 4):
        probes &= grid.cells[<int>(y + k * dy) * grid.stride + <int>(x + k * dx)]
    return probes == FREE and obstacles(grid, a, b, 1) == 0


cdef inline bint sees_within(Grid grid, Point a, Point b, double metres) noexcept nogil:
    cdef double squared = (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y)
    return squared * grid.cell_size * grid.cell_size <= metres * metres and sees(grid, a, b)
