from libc.math cimport floor
from libc.stdint cimport uint8_t

cpdef enum:
    FREE = 255
    OCCUPIED = 1
    UNKNOWN = 127
    MAX_SIDE = 4096

cdef enum:
    BORDER = 2  # rings around the cells: one of wall, which a belief has to learn, then OUTSIDE
    OUTSIDE = 0
    ROUNDER = 3 << 15  # adding it rounds a double to 2⁻³⁶

cdef struct Point:
    double x, y

cdef struct Box:  # padded cells, ends included
    int left, top, right, bottom


cdef class Grid:
    cdef object padded
    cdef uint8_t* cells
    cdef int stride, size
    cdef Point origin  # of the world, in padded cells
    cdef Box known, free_at_first
    cdef readonly int width, height, free_cells
    cdef readonly double cell_size

    cdef int require_like(self, Grid other) except -1
    cdef copy_into(self, Grid twin)


cdef inner(Grid grid)
cdef int refuse_position(double x, double y) except -1 nogil


cdef inline Point to_cells(Grid grid, double x, double y) noexcept nogil:
    # Rounded first, so that the sum is exact and a wider margin cannot break a tie another way.
    x, y = x / grid.cell_size + <double>ROUNDER, y / grid.cell_size + <double>ROUNDER
    return Point(grid.origin.x + (x - <double>ROUNDER), grid.origin.y + (y - <double>ROUNDER))


cdef inline Point to_metres(Grid grid, Point at) noexcept nogil:
    return Point((at.x - grid.origin.x) * grid.cell_size, (at.y - grid.origin.y) * grid.cell_size)


cdef inline Point centre_of(Grid grid, int cell) noexcept nogil:
    return Point(cell % grid.stride, cell // grid.stride)


cdef inline int cell_at(Grid grid, double x, double y) except -1 nogil:
    """The cell under a world position, which must lie on the grid."""
    cdef Point at = to_cells(grid, x, y)
    cdef double column = floor(at.x + 0.5 + 1e-4), row = floor(at.y + 0.5 + 1e-4)
    if not (0 <= column - <int>BORDER < grid.width and 0 <= row - <int>BORDER < grid.height):
        return refuse_position(x, y)
    return <int>row * grid.stride + <int>column


cdef inline void stretch(Box* box, int cell, int stride) noexcept nogil:
    cdef int column = cell % stride, row = cell // stride
    box.left, box.right = min(box.left, column), max(box.right, column)
    box.top, box.bottom = min(box.top, row), max(box.bottom, row)
