# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""What truly lies behind each frontier. Only the critic is told."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t

from .belief cimport Belief, Cluster, clusters_of
from .grid cimport FREE, UNKNOWN, Grid
from .ints cimport IntList, push


def hinterland(Grid truth not None, Belief team not None, list frontiers not None, double reach):
    """(n, 2): the area (m²) and the depth (m) of the unseen free space behind each frontier.

    `frontiers` lists (belief, indices of its clusters). A cell that the team has not seen belongs
    to the cluster fewest 4-connected steps away, within `reach` metres; on a tie, to the earlier.
    """
    if team.stride != truth.stride or team.size != truth.size:
        raise ValueError("the belief and the true map differ in shape")
    cdef IntList queue = IntList()  # owner << 32 | cell
    cdef Belief belief
    cdef Cluster cluster
    cdef int64_t owner = 0, index, i
    for belief, indices in frontiers:
        if belief is None or belief.stride != truth.stride or belief.size != truth.size:
            raise ValueError("the belief and the true map differ in shape")
        belief.refresh()
        for index in indices:
            if not 0 <= index < belief.cluster_count:
                raise IndexError(f"there is no cluster {index}")
            cluster = clusters_of(belief)[index]
            for i in range(cluster.first, cluster.first + cluster.size):
                push(queue, owner << 32 | belief.members.items[i])
            owner += 1

    result = np.zeros((owner, 2))
    cdef double[:, ::1] behind = result
    cdef bytearray scratch = bytearray(truth.size)
    cdef uint8_t* unseen = scratch
    cdef const uint8_t* real = truth.cells
    cdef const uint8_t* known = team.cells
    cdef int64_t[4] around = [-1, 1, -truth.stride, truth.stride]
    cdef int64_t entry, done = 0, end, size = truth.size
    cdef int k, cell, depth = 0
    with nogil:
        for i in range(size):
            unseen[i] = (real[i] == FREE) & (known[i] == UNKNOWN)
        while done < queue.size and (depth + 1) * truth.cell_size <= reach:
            depth, end = depth + 1, queue.size
            queue.reserve(end + 4 * (end - done))
            for i in range(done, end):
                for k in range(4):  # no branch: it could not be predicted
                    entry = queue.items[i] + around[k]
                    cell = entry & 0x7FFFFFFF
                    queue.items[queue.size] = entry
                    queue.size += unseen[cell]
                    unseen[cell] = False
            for i in range(end, queue.size):
                behind[queue.items[i] >> 32, 0] += 1
                behind[queue.items[i] >> 32, 1] = depth
            done = end
    return result * (truth.cell_size**2, truth.cell_size)
