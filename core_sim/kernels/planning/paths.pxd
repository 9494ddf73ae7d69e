from core_sim.kernels.grid cimport Box, Grid, Point
from core_sim.kernels.support.ints cimport IntList
from core_sim.kernels.places cimport Places


cdef class Paths:
    cdef Grid grid
    cdef int* costs  # set only inside `box`, so that the work follows the explored area
    cdef Box box
    cdef Point start
    cdef int source, goal
    cdef int[4] moves  # opposite moves are neighbours here: move ^ 1
    cdef IntList queue

    cdef double length_to(self, int cell) except -1 nogil
    cdef Places route_to(self, int cell, double standoff, double least_flight)
