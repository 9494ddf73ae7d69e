# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""How much flying is left in an episode, judged on a coarse graph of the true map."""

import numpy as np
from scipy import ndimage

from libc.stdint cimport int64_t

from core_sim.kernels.support.buffers cimport DOUBLE, checked, data
from core_sim.kernels.grid cimport BORDER, FREE, Grid
from core_sim.kernels.support.heap cimport dequeue, enqueue
from core_sim.kernels.support.ints cimport IntList
from core_sim.kernels.places cimport Places, places_on

from core_sim.kernels.planning.paths import Paths

cpdef enum:
    WORK_FEATURES = 14

cdef enum:
    SIDE = 8  # cells, of a block. A patch is a connected part of a block.
    STRAIGHT = 5  # the cost of a step between patches
    DIAGONAL = 7
    UNREACHED = 1 << 30


cdef class RemainingWork:
    """Follows one episode: what the team has seen must only grow between calls."""

    cdef Grid truth
    cdef Py_ssize_t patches, unseen_count
    cdef const int64_t[::1] patch_of, starts, neighbours, steps  # patch 0 is the walls
    cdef int64_t[::1] unseen, left, costs, owners, order
    cdef IntList heap

    def __init__(self, Grid truth not None):
        reached = Paths(truth, (0, 0)).reached()
        # A block begins at the start, so that the map's margin changes nothing.
        top, left = -round(truth.origin.y) % SIDE, -round(truth.origin.x) % SIDE
        reachable = np.pad(reached, ((top + BORDER, BORDER), (left + BORDER, BORDER)))
        # A blank line between the blocks keeps their patches apart.
        rows, columns = [np.arange(n) + np.arange(n) // SIDE for n in reachable.shape]
        spaced = np.zeros((rows.max() + 1, columns.max() + 1), bool)
        spaced[np.ix_(rows, columns)] = reachable
        labels = ndimage.label(spaced)[0].take(rows, 0).take(columns, 1).astype(np.int64)
        before, after, every = slice(SIDE - 1, -1, SIDE), slice(SIDE, None, SIDE), slice(None)
        codes = []
        for a, b, step in (
            (labels[before, every], labels[after, every], STRAIGHT),
            (labels[every, before], labels[every, after], STRAIGHT),
            (labels[before, before], labels[after, after], DIAGONAL),
            (labels[before, after], labels[after, before], DIAGONAL),
        ):
            a, b = a[a * b > 0], b[a * b > 0]
            codes += [a << 32 | b << 4 | step, b << 32 | a << 4 | step]
        codes = np.unique(np.concatenate(codes))
        self.truth, self.patches = truth, labels.max() + 1
        self.patch_of = labels[top:, left:].ravel()
        self.starts = np.searchsorted(codes >> 32, np.arange(self.patches + 1))
        self.neighbours, self.steps = (codes & 0xFFFFFFFF) >> 4, codes & 15
        self.unseen = np.flatnonzero(reachable[top:, left:])
        self.unseen_count, self.heap = len(self.unseen), IntList()
        self.left, self.costs, self.owners, self.order = np.zeros((4, self.patches), np.int64)

    def measure(self, Grid team not None, goals, delays, double allowance):
        """Lengths in metres, for drones that reach `goals` after flying `delays` metres.

        From the nearest drone to the unseen cells: their mean, and the farthest once `allowance`
        cells, four times and sixteen times as many are given up. Then, for well-filled patches
        and for any: the tree that joins them to the drones, its long edges, how many those are,
        the greatest share of a drone, and the root mean square of the shares.
        """
        self.truth.require_like(team)
        cdef Places roots = places_on(self.truth, goals)
        delays = checked(delays, DOUBLE, roots.size)
        cdef double unit = SIDE * self.truth.cell_size / STRAIGHT, total = 0, given_up
        cdef Py_ssize_t k, patch, count = 0
        self.count_unseen(team)
        self.plant(roots, <double*>data(delays), unit)
        while (patch := self.nearest()) >= 0:
            self.order[count], count = patch, count + 1
            total += self.costs[patch] * self.left[patch]
            self.spread(patch, True)
        result = [unit * total / max(self.unseen_count, 1)]
        for given_up in (allowance, 4 * allowance, 16 * allowance):
            k = count
            while k > 0 and given_up >= 0:
                k -= 1
                given_up -= self.left[self.order[k]]
            result.append(unit * self.costs[self.order[k]] if given_up < 0 else 0.0)
        for least in (SIDE * SIDE // 3, 4):
            self.plant(roots, <double*>data(delays), unit)
            result += self.grow_tree(least, roots.size, unit)
        return result

    cdef void count_unseen(self, Grid team) noexcept:
        cdef Py_ssize_t k, kept = 0
        cdef int64_t cell
        self.left[:] = 0
        for k in range(self.unseen_count):
            cell = self.unseen[k]
            if team.cells[cell] != FREE:
                self.unseen[kept], kept = cell, kept + 1
                self.left[self.patch_of[cell]] += 1
        self.unseen_count = kept

    cdef int plant(self, Places roots, const double* delays, double unit) except -1:
        cdef Py_ssize_t drone, patch
        cdef int64_t cost
        self.costs[:], self.heap.size = UNREACHED, 0
        for drone in range(roots.size):
            patch = self.patch_of[roots.items[drone].cell]
            cost = <int64_t>min(max(0.0, delays[drone] / unit), <double>(UNREACHED // 2))
            if cost < self.costs[patch]:
                self.costs[patch], self.owners[patch] = cost, drone
                self.offer(patch)
        return 0

    cdef list grow_tree(self, int64_t least, Py_ssize_t drones, double unit):
        """Prim's algorithm over the patches with `least` unseen cells, along shortest paths."""
        cdef double[::1] shares = np.zeros(drones)
        cdef double length, total = 0, jumps = 0, jump_count = 0, most = 0, squares = 0
        cdef Py_ssize_t patch
        while (patch := self.nearest()) >= 0:
            if self.left[patch] >= least:
                length, self.costs[patch] = unit * self.costs[patch], 0
                shares[min(self.owners[patch], drones - 1)] += length
                total += length
                if length > unit * 2 * STRAIGHT:
                    jumps, jump_count = jumps + length, jump_count + 1
            self.spread(patch, False)
        for patch in range(drones):
            most, squares = max(most, shares[patch]), squares + shares[patch] ** 2
        return [total, jumps, jump_count, most, (squares / max(drones, 1)) ** 0.5]

    cdef int spread(self, Py_ssize_t patch, bint claim) except -1:
        cdef Py_ssize_t k, other
        for k in range(self.starts[patch], self.starts[patch + 1]):
            other = self.neighbours[k]
            if self.costs[patch] + self.steps[k] < self.costs[other]:
                self.costs[other] = self.costs[patch] + self.steps[k]
                if claim:
                    self.owners[other] = self.owners[patch]
                self.offer(other)
        return 0

    cdef int offer(self, Py_ssize_t patch) except -1:
        return enqueue(self.heap, self.costs[patch] << 32 | patch)

    cdef Py_ssize_t nearest(self) noexcept:
        """Take the cheapest patch off the heap, passing over outdated entries; or -1."""
        cdef int64_t top
        cdef Py_ssize_t patch
        while self.heap.size:
            top = dequeue(self.heap)
            patch = top & 0xFFFFFFFF
            if self.costs[patch] == top >> 32:
                return patch
        return -1
