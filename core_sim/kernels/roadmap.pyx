# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Graphs whose edges are lines of sight: joining them up, and shortest paths along them."""

import numpy as np

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int64_t, uint8_t

from .grid cimport Grid, Point, as_points
from .ints cimport IntList, push
from .sight cimport located, sees


def connect(Grid grid not None, nodes, paths):
    """The nodes, followed by the corners that join them up, and the (n, n) edges among them all.

    `paths` start at the first node. Only a node that they cannot reach stays apart.
    """
    cdef const double[::1] lengths = paths.lengths(nodes)
    cdef Roadmap roadmap = Roadmap(grid)
    cdef Py_ssize_t node, k, last
    cdef Point[::1] way, at = located(grid, nodes)
    for node in range(at.shape[0]):
        roadmap.add(at[node])
    corners = []
    for node in np.argsort(lengths, kind="stable").tolist():
        if lengths[node] < INFINITY and roadmap.root(node) != roadmap.root(0):
            route = paths.routes(nodes[node:node + 1])[0][0]
            way = located(grid, route)
            last = way.shape[0] - 1  # the centre of the node's cell, which few nodes need
            for k in range(last - sees(grid, way[max(last - 1, 0)], at[node]), 0, -1):
                roadmap.add(way[k])
                corners.append(route[k:k + 1])
                if roadmap.root(node) == roadmap.root(0):
                    break
    return np.concatenate([nodes, *corners]), roadmap.edges()


cdef class Roadmap:
    cdef Grid grid
    cdef IntList points  # a Point in every two items
    cdef IntList parents  # union-find
    cdef IntList pairs

    def __cinit__(self, Grid grid):
        self.grid, self.points, self.parents, self.pairs = grid, IntList(), IntList(), IntList()

    cdef int add(self, Point at) except -1:
        cdef Py_ssize_t other, node = self.parents.size
        with nogil:
            self.points.reserve(2 * node + 2)
            (<Point*>self.points.items)[node] = at
            push(self.parents, node)
            for other in range(node):
                if sees(self.grid, (<Point*>self.points.items)[other], at):
                    push(self.pairs, node << 32 | other)
                    self.parents.items[self.root(other)] = node
        return 0

    cdef Py_ssize_t root(self, Py_ssize_t node) noexcept nogil:
        cdef int64_t* parents = self.parents.items
        while parents[node] != node:
            parents[node] = parents[parents[node]]
            node = parents[node]
        return node

    cdef edges(self):
        result = np.eye(self.parents.size, dtype=np.bool_)
        cdef uint8_t[:, ::1] joined = result
        cdef Py_ssize_t k, a, b
        for k in range(self.pairs.size):
            a, b = self.pairs.items[k] >> 32, self.pairs.items[k] & 0x7FFFFFFF
            joined[a, b] = joined[b, a] = True
        return result


def shortest_paths(nodes, const uint8_t[:, ::1] edges not None, const int64_t[:] sources not None):
    """From each source node to every node: the metres, or inf if there is no way."""
    cdef const double[:, :] at = as_points(nodes)
    cdef Py_ssize_t n = at.shape[0], row, i, j, node, waiting
    if edges.shape[0] != n or edges.shape[1] != n:
        raise ValueError("edges must have a row and a column for each node")
    result = np.full((sources.shape[0], n), INFINITY)
    cdef double[:, ::1] lengths = result
    cdef int64_t[::1] unsettled = np.empty(n, np.int64)
    cdef double dx, dy, through
    cdef Py_ssize_t nearest
    with nogil:
        for row in range(sources.shape[0]):
            if not 0 <= sources[row] < n:
                raise IndexError("a source is not a node")
            for i in range(n):
                unsettled[i] = i
            lengths[row, sources[row]], nearest = 0, sources[row]
            for waiting in range(n - 1, 0, -1):
                node, unsettled[nearest] = unsettled[nearest], unsettled[waiting]
                nearest = 0
                for i in range(waiting):
                    j = unsettled[i]
                    if edges[node, j]:
                        dx, dy = at[j, 0] - at[node, 0], at[j, 1] - at[node, 1]
                        through = lengths[row, node] + sqrt(dx * dx + dy * dy)
                        lengths[row, j] = min(lengths[row, j], through)
                    if lengths[row, j] < lengths[row, unsettled[nearest]]:
                        nearest = i
    return result
