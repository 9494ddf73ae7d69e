from core_sim.kernels.grid cimport Grid, Point


cdef class Radio:
    cdef bint linked(self, Grid truth, Point a, Point b) except -1 nogil
