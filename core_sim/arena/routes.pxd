from .field cimport Point
from .games cimport Game


cdef int steps_between(Point start, Point goal) noexcept
cdef int nearest_enemy(const Game* game, int k) noexcept
cdef int zone_with(const Game* game, int code) noexcept nogil
cdef bint is_harmful(const Game* game, int k, Point to) noexcept nogil
