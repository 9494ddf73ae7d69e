from libc.stdint cimport int64_t, uint8_t

from .grid cimport FREE, UNKNOWN, Box, Grid, stretch
from .ints cimport IntList, push

cdef struct Cluster:
    int64_t first, size  # its stretch of `members`
    int mean, anchor  # the cell under its mean, and its own cell nearest to that
    Box box


cdef class Belief(Grid):
    cdef readonly int known_cells  # free or not
    cdef double cluster_radius  # cells
    cdef bytearray marks
    cdef IntList changes  # cells set since the clusters were last brought up to date
    cdef IntList members, table  # frontier cells, cluster by cluster; the Cluster records
    cdef Py_ssize_t cluster_count

    cdef int refresh(self) except -1
    cpdef Belief copy(self)


cdef inline Cluster* clusters_of(Belief belief) noexcept nogil:
    return <Cluster*>belief.table.items


cdef inline bint is_frontier(Grid grid, Py_ssize_t cell) noexcept nogil:
    cdef const uint8_t* at = grid.cells + cell
    return at[0] == FREE and (
        (at[-1] == UNKNOWN) | (at[1] == UNKNOWN)
        | (at[-grid.stride] == UNKNOWN) | (at[grid.stride] == UNKNOWN)
    )


cdef inline int learn(Belief belief, int cell, uint8_t value) except -1 nogil:
    """Set a cell, and return whether that was news."""
    if belief.cells[cell] == value:
        return False
    belief.free_cells += (value == FREE) - (belief.cells[cell] == FREE)
    belief.known_cells += (value != UNKNOWN) - (belief.cells[cell] != UNKNOWN)
    belief.cells[cell] = value
    stretch(&belief.known, cell, belief.stride)
    push(belief.changes, cell)
    return True
