from core_sim.kernels.belief cimport Belief
from core_sim.kernels.episode.flight cimport Flight
from core_sim.kernels.sensor cimport Sensor


cdef class Sweep:
    cdef Sensor sensor
    cdef bytearray view
    cdef const double[:, ::1] in_view
    cdef double fov, turn_cost

    cpdef double next_heading(
        self, Belief belief, Flight flight, double now, double heading
    ) except? -1
