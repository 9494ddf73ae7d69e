from libc.stdint cimport uint8_t

from core_sim.kernels.belief cimport Belief
from core_sim.kernels.grid cimport Grid
from core_sim.kernels.support.ints cimport IntList

cpdef enum:
    RAYS = 720
    SECTORS = 36

cdef struct Step:
    int offset  # from the sensor's cell
    int spot

cdef struct Span:  # of lines, ends included; numbers past the last line go round again
    int first, last


cdef class Sensor:
    cdef readonly int radius
    cdef int stride, lines, spots
    cdef const Step[::1] steps
    cdef const int[::1] line_of_ray, line_starts, shared_steps, sector_starts, offsets
    cdef const Span[:, ::1] crossing  # the lines through each cell around the sensor

    cdef int check(self, Grid grid) except -1
    cdef Span span(self, double heading, double fov) except *
    cdef int look(self, Grid grid, int cell, Span span, uint8_t* view, IntList seen) except -1 nogil
    cdef void count_all_round(
        self, Belief belief, int cell, uint8_t* view, float* sectors
    ) noexcept nogil
    cdef void count_unknown(
        self, Belief belief, int cell, Span span, uint8_t* view, float* sectors
    ) noexcept nogil
