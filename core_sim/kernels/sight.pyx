# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Lines of sight: clear when every cell that the segment touches is known free."""

from libc.math cimport INFINITY

from core_sim.kernels.support.buffers cimport BOOL, checked, data, zeros
from core_sim.kernels.places cimport Places, places_on


def edges(Grid grid not None, nodes, double reach=INFINITY, known=None):
    """(n, n) bool: which nodes see each other within `reach` metres. Each sees itself.

    `known` holds edges among the first nodes that need no check.
    """
    cdef Places at = places_on(grid, nodes)
    cdef Py_ssize_t i, j, n = at.size, given = 0 if known is None else len(known)
    result, known = zeros(BOOL, n, n), checked(known, BOOL, given, given) if given else None
    cdef uint8_t* joined = <uint8_t*>data(result)
    cdef const uint8_t* sure = <uint8_t*>data(known) if given else NULL
    cdef bint is_known
    with nogil:
        for i in range(n):
            joined[i * n + i] = True
            for j in range(i):
                is_known = i < given and sure[i * given + j]
                if is_known or sees_within(grid, at.items[j].at, at.items[i].at, reach):
                    joined[i * n + j] = joined[j * n + i] = True
    return result


def thin_out(Grid grid not None, here, places, double spacing, Py_ssize_t most):
    """Up to `most` places, last first, that see neither `here` nor a kept one within `spacing`."""
    cdef Places given = places_on(grid, places), kept = places_on(grid)
    cdef Py_ssize_t i, j
    kept.add(here[0], here[1])
    with nogil:
        for i in range(given.size - 1, -1, -1):
            if kept.size > most:
                break
            for j in range(kept.size - 1, -1, -1):
                if sees_within(grid, given.items[i].at, kept.items[j].at, spacing):
                    break
            else:
                kept.add(given.items[i].x, given.items[i].y)
    return kept.array()[1:]
