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

    cdef int check(self, Grid grid) except -1
    cdef int cast(
        self, Grid grid, int cell, double heading, double fov, bint only_unknown, IntList lit
    ) except -1 nogil
