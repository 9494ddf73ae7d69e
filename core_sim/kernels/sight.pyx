# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Lines of sight: clear when every cell that the segment touches is known free."""

import numpy as np

from libc.math cimport INFINITY, hypot

from .grid cimport as_points, cell_at, to_cells


cdef Point[::1] located(Grid grid, positions):
    cdef const double[:, :] points = as_points(positions)
    cdef Point[::1] cells = np.empty(points.shape[0], POINT)
    cdef Py_ssize_t i
    for i in range(points.shape[0]):
        cell_at(grid, points[i, 0], points[i, 1])
        cells[i] = to_cells(grid, points[i, 0], points[i, 1])
    return cells


cdef object POINT = np.dtype([("x", np.float64), ("y", np.float64)])


def edges(Grid grid not None, nodes, double reach=INFINITY, const uint8_t[:, :] known=None):
    """(n, n) bool: which nodes see each other within `reach` metres. Each sees itself.

    `known` holds edges among the first nodes that need no check.
    """
    cdef Point[::1] at = located(grid, nodes)
    result = np.eye(at.shape[0], dtype=np.bool_)
    cdef uint8_t[:, ::1] joined = result
    cdef Py_ssize_t i, j, given = 0 if known is None else min(known.shape[0], known.shape[1])
    with nogil:
        for i in range(at.shape[0]):
            for j in range(i):
                if (i < given and known[i, j]) or sees_within(grid, at[j], at[i], reach):
                    joined[i, j] = joined[j, i] = True
    return result


def thin_out(Grid grid not None, places, double spacing, Py_ssize_t most):
    """Indices of the first `most` places that see no earlier kept place within `spacing` metres."""
    cdef Point[::1] at = located(grid, places)
    result = np.empty(at.shape[0], np.int64)
    cdef int64_t[::1] kept = result
    cdef Py_ssize_t i, j, count = 0
    with nogil:
        for i in range(at.shape[0]):
            if count >= most:
                break
            for j in range(count - 1, -1, -1):
                if sees_within(grid, at[i], at[kept[j]], spacing):
                    break
            else:
                kept[count] = i
                count += 1
    return result[:count]


def worth_along(Grid grid not None, nodes, route, double spacing, double reach):
    """Per node, 1 - k / L for the first of a route's L points that it sees within `reach`; else -1.

    The points are the corners, with floor(length / spacing) more spread evenly over each leg.
    """
    if not spacing >= grid.cell_size / 100:
        raise ValueError("the spacing is too fine")
    cdef Point[::1] at = located(grid, nodes), corners = located(grid, route)
    result = np.full(at.shape[0], -1.0)
    cdef double[::1] worth = result
    cdef Py_ssize_t leg, piece, pieces, i, k = 0
    cdef Point a, b, point
    with nogil:
        for leg in range(corners.shape[0]):
            a, b = corners[leg], corners[min(leg + 1, corners.shape[0] - 1)]
            pieces = <Py_ssize_t>(hypot(b.x - a.x, b.y - a.y) * grid.cell_size / spacing) + 1
            for piece in range(pieces):
                point = Point(a.x + (b.x - a.x) * piece / pieces, a.y + (b.y - a.y) * piece / pieces)
                for i in range(at.shape[0]):
                    if worth[i] < 0 and sees_within(grid, at[i], point, reach):
                        worth[i] = k
                k += 1
        for i in range(at.shape[0]):
            if worth[i] >= 0:
                worth[i] = 1 - worth[i] / k
    return result
