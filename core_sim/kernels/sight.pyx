# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Lines of sight: clear when every cell that the segment touches is known free."""

import numpy as np

from .grid cimport as_points, cell_at, to_cells


cdef Point[::1] located(Grid grid, positions):
    cdef const double[:, :] points = as_points(positions)
    cdef Point[::1] cells = np.empty(points.shape[0], POINT)
    cdef Py_ssize_t i
    for i in range(points.shape[0]):
        cell_at(grid, points[i, 0], points[i, 1])
        cells[i] = to_cells(grid, points[i, 0], points[i, 1])
    return cells


cdef inline bint within(Point a, Point b, double reach) noexcept nogil:
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) <= reach * reach


cdef object POINT = np.dtype([("x", np.float64), ("y", np.float64)])


def edges(Grid grid not None, nodes):
    """(n, n) bool: which nodes see each other. A node is its own neighbour."""
    cdef Point[::1] at = located(grid, nodes)
    result = np.empty((at.shape[0], at.shape[0]), np.bool_)
    cdef uint8_t[:, ::1] joined = result
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(at.shape[0]):
            joined[i, i] = True
            for j in range(i):
                joined[i, j] = joined[j, i] = sees(grid, at[j], at[i])
    return result


def in_sight(Grid grid not None, viewers, targets, double reach):
    """(viewers, targets) bool: which targets each viewer sees within `reach` metres."""
    cdef Point[::1] a = located(grid, viewers), b = located(grid, targets)
    result = np.empty((a.shape[0], b.shape[0]), np.bool_)
    cdef uint8_t[:, ::1] seen = result
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(a.shape[0]):
            for j in range(b.shape[0]):
                seen[i, j] = within(a[i], b[j], reach / grid.cell_size) and sees(grid, a[i], b[j])
    return result


def thin_out(Grid grid not None, places, double spacing):
    """Indices of the places that see no earlier kept place within `spacing` metres."""
    cdef Point[::1] at = located(grid, places)
    result = np.empty(at.shape[0], np.int64)
    cdef int64_t[::1] kept = result
    cdef Py_ssize_t i, j, count = 0
    cdef double reach = spacing / grid.cell_size
    with nogil:
        for i in range(at.shape[0]):
            for j in range(count - 1, -1, -1):
                if within(at[i], at[kept[j]], reach) and sees(grid, at[i], at[kept[j]]):
                    break
            else:
                kept[count] = i
                count += 1
    return result[:count]
