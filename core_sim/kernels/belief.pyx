# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""A map that is being learned, with its frontier clusters kept up to date.

Only the regions that a change touched are grown and split again. The clusters depend on the cells
alone, never on the order in which they were learned.
"""

import numpy as np

from libc.math cimport INFINITY, atan2, cos, sin
from libc.string cimport memmove

from .grid cimport Point, centre_of, to_metres
from .sight cimport sees

from .grid import checked_cells

cdef enum:  # marks
    PLAIN, CLUSTERED, LOOSE


cdef class Belief(Grid):
    """A `Grid` whose frontiers are split into clusters of at most `cluster_radius` metres."""

    def __init__(self, cells, origin=(0, 0), double cell_size=1.0, double cluster_radius=INFINITY):
        Grid.__init__(self, np.full(np.shape(cells), UNKNOWN, np.uint8), origin, cell_size)
        self.cluster_radius = cluster_radius / cell_size
        self.marks = bytearray(self.size)
        self.changes, self.members, self.table = IntList(), IntList(), IntList()
        self.update(cells)

    def update(self, cells):
        """Take over a newer grid of the same shape. Any cell may change, in any direction."""
        cdef const uint8_t[:, :] newer = checked_cells(cells)
        cdef int row, column
        if newer.shape[0] != self.height or newer.shape[1] != self.width:
            raise ValueError(f"the grid must keep its shape, {(self.height, self.width)}")
        with nogil:
            for row in range(self.height):
                for column in range(self.width):
                    learn(self, (row + 1) * self.stride + column + 1, newer[row, column])

    def clusters(self):
        """Per cluster: its node (n, 2), its own cell nearest the mean (n, 2), its size in cells.

        The node is the cluster's mean if that sees the cluster, and otherwise that nearest cell.
        """
        self.refresh()
        table, sizes = np.empty((self.cluster_count, 4)), np.empty(self.cluster_count, np.int64)
        cdef double[:, ::1] rows = table
        cdef int64_t[::1] size = sizes
        cdef Point mean, anchor
        cdef Py_ssize_t i
        for i in range(self.cluster_count):
            mean = centre_of(self, clusters_of(self)[i].mean)
            anchor = centre_of(self, clusters_of(self)[i].anchor)
            mean = to_metres(self, mean if sees(self, mean, anchor) else anchor)
            anchor = to_metres(self, anchor)
            rows[i, 0], rows[i, 1], rows[i, 2], rows[i, 3] = mean.x, mean.y, anchor.x, anchor.y
            size[i] = clusters_of(self)[i].size
        return table[:, :2], table[:, 2:], sizes

    def cluster_cells(self, Py_ssize_t index):
        """(size, 2) positions of the cells of one of `clusters()`."""
        self.refresh()
        if not 0 <= index < self.cluster_count:
            raise IndexError(f"there is no cluster {index}")
        cdef Cluster cluster = clusters_of(self)[index]
        result = np.empty((cluster.size, 2))
        cdef double[:, ::1] rows = result
        cdef Point at
        cdef Py_ssize_t i
        for i in range(cluster.size):
            at = to_metres(self, centre_of(self, self.members.items[cluster.first + i]))
            rows[i, 0], rows[i, 1] = at.x, at.y
        return result

    cpdef Belief copy(self):
        cdef Belief twin = Belief.__new__(Belief)
        self.copy_into(twin)
        twin.cluster_radius, twin.cluster_count = self.cluster_radius, self.cluster_count
        twin.known_cells = self.known_cells
        twin.marks, twin.changes = self.marks.copy(), self.changes.copy()
        twin.members, twin.table = self.members.copy(), self.table.copy()
        return twin

    cdef int refresh(self) except -1:
        if self.changes.size == 0:
            return 0
        cdef uint8_t* marks = self.marks
        cdef IntList loose = IntList()
        cdef Py_ssize_t i, first
        with nogil:
            loosen(self, marks, loose)
            drop_loose_clusters(self, marks)
            for i in range(loose.size):
                if not is_frontier(self, loose.items[i]):
                    marks[loose.items[i]] = PLAIN
            for i in range(loose.size):
                if marks[loose.items[i]] == LOOSE:
                    first = self.members.size
                    marks[loose.items[i]] = CLUSTERED
                    push(self.members, loose.items[i])
                    grow(self.members, first, marks, LOOSE, CLUSTERED, self.stride)
                    split(self, first, self.members.size - first)
            self.changes.size = 0
        return 0


cdef int grow(
    IntList region, Py_ssize_t first, uint8_t* marks, uint8_t old, uint8_t new, int stride
) except -1 nogil:
    """Extend `region[first:]` over the 8-connected cells marked `old`, marking them `new`."""
    cdef int[8] around = [-stride - 1, -stride, -stride + 1, -1, 1, stride - 1, stride, stride + 1]
    cdef int k
    cdef int64_t cell
    while first < region.size:
        for k in range(8):
            cell = region.items[first] + around[k]
            if marks[cell] == old:
                marks[cell] = new
                push(region, cell)
        first += 1
    return 0


cdef int loosen(Belief belief, uint8_t* marks, IntList loose) except -1 nogil:
    """Collect the cells that began or ceased to be frontier, and every region that they touch."""
    cdef int[5] around = [0, -1, 1, -belief.stride, belief.stride]
    cdef Py_ssize_t i, k, cell
    for i in range(belief.changes.size):
        for k in range(5):
            cell = belief.changes.items[i] + around[k]
            if marks[cell] != LOOSE and is_frontier(belief, cell) != (marks[cell] == CLUSTERED):
                marks[cell] = LOOSE
                push(loose, cell)
    return grow(loose, 0, marks, CLUSTERED, LOOSE, belief.stride)


cdef void drop_loose_clusters(Belief belief, const uint8_t* marks) noexcept nogil:
    cdef int64_t* members = belief.members.items
    cdef Py_ssize_t i, kept = 0, filled = 0
    cdef Cluster cluster
    for i in range(belief.cluster_count):
        cluster = clusters_of(belief)[i]
        if marks[cluster.anchor] != LOOSE:
            if cluster.first != filled:
                memmove(members + filled, members + cluster.first, cluster.size * sizeof(int64_t))
            cluster.first = filled
            clusters_of(belief)[kept] = cluster
            kept, filled = kept + 1, filled + cluster.size
    belief.cluster_count, belief.members.size = kept, filled


cdef int split(Belief belief, Py_ssize_t first, Py_ssize_t size) except -1 nogil:
    """Record these members as a cluster, or cut them across their principal axis if too wide."""
    cdef int64_t* cells = belief.members.items + first
    cdef int stride = belief.stride
    # Whole-number sums are exact, so the members' order cannot change the result.
    cdef int64_t x, y, sum_x = 0, sum_y = 0, sum_xx = 0, sum_yy = 0, sum_xy = 0
    cdef Py_ssize_t i, behind = 0
    for i in range(size):
        x, y = <int>cells[i] % stride, <int>cells[i] // stride
        sum_x, sum_y = sum_x + x, sum_y + y
        sum_xx, sum_yy, sum_xy = sum_xx + x * x, sum_yy + y * y, sum_xy + x * y

    cdef Point at, mean = Point(<double>sum_x / size, <double>sum_y / size)
    cdef Cluster cluster = Cluster(first, size, 0, 0, Box(stride, belief.size, -1, -1))
    cdef double gap, nearest = INFINITY, farthest = 0
    for i in range(size):
        at = centre_of(belief, cells[i])
        gap = (at.x - mean.x) * (at.x - mean.x) + (at.y - mean.y) * (at.y - mean.y)
        farthest = max(farthest, gap)
        if gap < nearest or (gap == nearest and cells[i] < cluster.anchor):
            nearest, cluster.anchor = gap, cells[i]
        stretch(&cluster.box, cells[i], stride)

    if size == 1 or farthest <= belief.cluster_radius * belief.cluster_radius:
        cluster.mean = <int>(mean.y + 0.5) * stride + <int>(mean.x + 0.5)
        belief.table.size = (belief.cluster_count + 1) * sizeof(Cluster) // sizeof(int64_t)
        belief.table.reserve(belief.table.size)
        clusters_of(belief)[belief.cluster_count] = cluster
        belief.cluster_count += 1
        return 0

    cdef double angle = 0.5 * atan2(
        2 * (<double>size * sum_xy - <double>sum_x * sum_y),
        <double>size * (sum_xx - sum_yy) - <double>sum_x * sum_x + <double>sum_y * sum_y,
    )
    cdef Point axis = Point(cos(angle), sin(angle))
    for i in range(size):
        at = centre_of(belief, cells[i])
        if (at.x - mean.x) * axis.x + (at.y - mean.y) * axis.y < 1e-9:
            cells[i], cells[behind] = cells[behind], cells[i]
            behind += 1
    split(belief, first, behind)
    return split(belief, first + behind, size - behind)
