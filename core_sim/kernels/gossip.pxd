from libc.stdint cimport int64_t

from .grid cimport Grid
from .radio cimport Radio

cdef struct Report:  # the layout of REPORT
    double time
    double position[2]
    double heading
    double goal[2]
    double goal_heading
    int64_t free_cells
    int64_t missed


cdef class Gossip:
    cdef readonly tuple beliefs
    cdef readonly object reports, groups
    cdef list finds
    cdef Report[:, ::1] heard
    cdef int64_t[:, ::1] taken
    cdef int64_t[::1] group
    cdef Grid truth
    cdef Radio radio
    cdef double search_radius

    cdef int exchange(self, double time) except -1
    cdef int announce(self, Py_ssize_t drone) except -1
    cdef Gossip copy(self)
