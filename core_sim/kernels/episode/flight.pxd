from libc.math cimport fmod

from core_sim.kernels.grid cimport Point

cpdef enum:
    SHORTEST_DECISION = 1  # second


cdef class Flight:
    cdef readonly object route
    cdef readonly double start, duration, length, heading
    cdef const Point* corners
    cdef Py_ssize_t count
    cdef double speed, yaw_rate, first_heading, last_heading
    cdef bint look_ahead

    cdef Point position_at(self, double time) noexcept nogil
    cdef double heading_at(self, double time) noexcept nogil
    cdef double flown_at(self, double time) noexcept nogil
    cdef double gaze(self, double elapsed) noexcept nogil


cdef inline double clamp(double value, double low, double high) noexcept nogil:
    return min(max(value, low), high)


cdef inline double on_compass(double degrees) noexcept nogil:
    return fmod(fmod(degrees, 360) + 360, 360)
