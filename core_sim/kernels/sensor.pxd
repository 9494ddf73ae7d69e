from libc.stdint cimport uint8_t

from .grid cimport Grid
from .ints cimport IntList

cpdef enum:
    RAYS = 720
    SECTORS = 36

cdef struct Step:
    int offset  # from the sensor's cell
    int spot  # the same for all steps onto one cell
    int sector


cdef class Sensor:
    cdef readonly int radius
    cdef int stride, spots
    cdef const Step[::1] steps
    cdef const int[::1] line_of_ray, line_starts, shared_steps
    cdef const int[::1] spot_starts, spot_lines  # the lines through each spot

    cdef int check(self, Grid grid) except -1
    cdef int aim(self, double heading, double fov, uint8_t* wanted) except -1 nogil
    cdef int cast(
        self, Grid grid, int cell, const uint8_t* wanted, bint only_unknown, IntList lit
    ) except -1 nogil
