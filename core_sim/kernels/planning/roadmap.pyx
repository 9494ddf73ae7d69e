# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Graphs whose edges are lines of sight: joining them up, and shortest paths along them."""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int64_t, uint8_t

from core_sim.kernels.support.buffers cimport ANY, BOOL, DOUBLE, checked, data, zeros
from core_sim.kernels.grid cimport Point
from core_sim.kernels.support.ints cimport IntList, push
from core_sim.kernels.planning.paths cimport Paths
from core_sim.kernels.places cimport Place, Places, places_on
from core_sim.kernels.sight cimport sees


def connect(Paths paths not None, nodes):
    """The nodes, followed by the corners that join them up, and the (n, n) edges among them all.

    `paths` start at the first node. Only a node that they cannot reach stays apart.
    """
    cdef Places way, given = places_on(paths.grid, nodes)
    cdef Roadmap roadmap = Roadmap(places_on(paths.grid))
    cdef Py_ssize_t node, k, last
    with nogil:
        for node in range(given.size):
            roadmap.add(given.items[node])
    apart = [node for node in range(given.size) if roadmap.root(node) != roadmap.root(0)]
    for length, node in sorted([(paths.length_to(given.items[node].cell), node) for node in apart]):
        if length < INFINITY and roadmap.root(node) != roadmap.root(0):
            way = paths.route_to(given.items[node].cell, 0, 0)
            last = way.size - 1  # the centre of the node's cell, which few nodes need
            last -= sees(paths.grid, way.items[max(last - 1, 0)].at, given.items[node].at)
            for k in range(last, 0, -1):
                roadmap.add(way.items[k])
                if roadmap.root(node) == roadmap.root(0):
                    break
    return roadmap.nodes.array(), roadmap.edges()


cdef class Roadmap:
    cdef Places nodes
    cdef IntList parents  # union-find
    cdef IntList pairs

    def __cinit__(self, Places nodes):
        self.nodes, self.parents, self.pairs = nodes, IntList(), IntList()

    cdef int add(self, Place place) except -1 nogil:
        cdef Py_ssize_t other, node = self.nodes.size
        self.nodes.add(place.x, place.y)
        push(self.parents, node)
        for other in range(node):
            if sees(self.nodes.grid, self.nodes.items[other].at, place.at):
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
        cdef Py_ssize_t k, a, b, n = self.nodes.size
        result = zeros(BOOL, n, n)
        cdef uint8_t* joined = <uint8_t*>data(result)
        for k in range(n):
            joined[k * n + k] = True
        for k in range(self.pairs.size):
            a, b = self.pairs.items[k] >> 32, self.pairs.items[k] & 0x7FFFFFFF
            joined[a * n + b] = joined[b * n + a] = True
        return result


def shortest_paths(nodes, edges, Py_ssize_t first, Py_ssize_t stop):
    """From each node of `first:stop` to every node: the metres, or inf if there is no way."""
    nodes = checked(nodes, DOUBLE, ANY, 2)
    cdef Py_ssize_t source, n = len(nodes)
    if not 0 <= first <= stop <= n:
        raise IndexError("a source is not a node")
    edges, result = checked(edges, BOOL, n, n), zeros(DOUBLE, stop - first, n)
    cdef const Point* at = <Point*>data(nodes)
    cdef const uint8_t* joined = <uint8_t*>data(edges)
    cdef double* lengths = <double*>data(result)
    cdef IntList starts = IntList(), neighbours = IntList(), queue = IntList()
    cdef bytearray scratch = bytearray(n)
    cdef uint8_t* queued = scratch
    list_neighbours(joined, n, starts, neighbours)
    kept = zeros(DOUBLE, neighbours.size)
    cdef double* costs = <double*>data(kept)
    cdef double dx, dy
    cdef Py_ssize_t node, k
    with nogil:
        for node in range(n):
            for k in range(starts.items[node], starts.items[node + 1]):
                dx = at[neighbours.items[k]].x - at[node].x
                dy = at[neighbours.items[k]].y - at[node].y
                costs[k] = sqrt(dx * dx + dy * dy)
        for source in range(first, stop):
            relax(costs, starts, neighbours, source, queue, queued, lengths + (source - first) * n)
    return result


cdef int list_neighbours(
    const uint8_t* joined, Py_ssize_t n, IntList starts, IntList found
) except -1 nogil:
    cdef Py_ssize_t i, j, size = 0
    for i in range(n):
        push(starts, size)
        found.reserve(size + n)
        for j in range(n):
            found.items[size] = j
            size += joined[i * n + j] != 0
    found.size = size
    return push(starts, size)


cdef int relax(
    const double* costs, IntList starts, IntList neighbours, Py_ssize_t source,
    IntList queue, uint8_t* queued, double* lengths,
) except -1 nogil:
    """Bellman-Ford with a queue. Straight edges are seldom bettered, so it beats a heap here."""
    cdef Py_ssize_t node, other, k, done = 0
    cdef const int64_t* others = neighbours.items
    cdef double here, through
    for node in range(starts.size - 1):
        lengths[node] = INFINITY
    lengths[source], queue.size = 0, 0
    push(queue, source)
    while done < queue.size:
        node, done = queue.items[done], done + 1
        queued[node], here = False, lengths[node]
        for k in range(starts.items[node], starts.items[node + 1]):
            other, through = others[k], here + costs[k]
            if through < lengths[other]:
                lengths[other] = through
                if not queued[other]:
                    queued[other] = True
                    push(queue, other)
    return 0
