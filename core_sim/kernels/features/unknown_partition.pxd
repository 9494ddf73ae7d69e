from core_sim.kernels.grid cimport Grid, Point

cpdef enum:
    PITCH = 2  # metres between the points of the lattice,
    MOST_POINTS = 128  # or as many more as keep it to about this many a side

cdef struct Share:  # of the unknown within the known bounds: what is nearest to one frontier
    double area, depth  # m² and m
    double coast  # metres of it along the bounds, where the map may go on
    double whole_area, whole_coast, sharers  # of all the shares that it touches, however remotely
    Py_ssize_t root  # one of those


cdef class UnknownPartition:
    cdef int left, top, columns, rows, step  # the first point, in steps from the start; cells
    cdef double pitch  # metres
    cdef Point start
    cdef double long_side, short_side  # of the bounds, in metres
    cdef bytearray kept
    cdef int* clearance  # steps to a known point; -1 in a frame round the lattice
    cdef int* owners
    cdef int* queue
    cdef int* seeds
    cdef Py_ssize_t count  # of the seeds

    cdef void measure_clearance(self) noexcept
    cdef void sow(self, Point at) noexcept
    cdef void divide(self, double width, Share* shares) noexcept
