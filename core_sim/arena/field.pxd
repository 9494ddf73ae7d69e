cdef enum:  # millimetres
    WIDTH = 8080
    HEIGHT = 4480
    ROBOT_SIDE = 450
    STRIDE = 100  # along each axis, in a step
    MOVES = 8  # anticlockwise from +x
    ZONES = 6


cdef struct Point:
    int x, y


cdef Point moved(Point at, int move) noexcept nogil
cdef Point zone_centre(int zone) noexcept nogil
cdef int zone_under(Point at, int margin) noexcept nogil
cdef bint hits_wall(Point at, int margin) noexcept nogil
cdef bint in_sight(Point a, Point b) noexcept nogil
cdef bint in_cone(Point at, int gun, Point target) noexcept nogil
