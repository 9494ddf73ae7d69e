# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Open travelling-salesman tours for several drones, by insertion and local search."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int64_t

cdef enum:
    MOST_ROUNDS = 20


def plan_tours(starts, between, double balance):
    """Each drone's places in order. The first drone gets at least one.

    `starts` (drones, k) and the symmetric `between` (k, k) are finite costs. A tour of cost c
    counts c + balance * c², so that no drone is left with most of the work.
    """
    cdef Plan plan = Plan(starts, between, balance)
    cdef Py_ssize_t drone, place, first = np.argmin(starts[0])
    cdef bint improved
    plan.insert(0, 0, first)
    for place in np.argsort(np.min(starts, 0), kind="stable").tolist():
        if place != first:
            plan.insert_cheaply(place)
    for _ in range(MOST_ROUNDS):
        improved = plan.relocate()
        for drone in range(plan.drones):
            improved |= plan.reverse(drone)
        if not (plan.swap_tails() or improved):
            break
    return [[plan.tours[d, k] for k in range(plan.sizes[d])] for d in range(plan.drones)]


cdef class Plan:
    cdef const double[:, ::1] starts, between
    cdef int64_t[:, ::1] tours
    cdef int64_t[::1] sizes
    cdef double[:, ::1] so_far  # [drone, n]: the cost of its first n places
    cdef double balance
    cdef Py_ssize_t drones

    def __cinit__(self, starts, between, double balance):
        self.starts = np.ascontiguousarray(starts, float)
        self.between, self.balance = np.ascontiguousarray(between, float), balance
        self.drones, places = np.shape(starts)
        if not (self.drones and places and np.shape(between) == (places, places)):
            raise ValueError("tours need a drone, a place, and a cost between every two places")
        self.tours = np.zeros((self.drones, places), np.int64)
        self.sizes = np.zeros(self.drones, np.int64)
        self.so_far = np.zeros((self.drones, places + 1))

    cdef inline double leg(self, Py_ssize_t drone, Py_ssize_t slot, int64_t place) noexcept:
        """To a place, from wherever the drone is before this slot of its tour."""
        if slot == 0:
            return self.starts[drone, place]
        return self.between[self.tours[drone, slot - 1], place]

    cdef inline double cost(self, Py_ssize_t drone) noexcept:
        return self.so_far[drone, self.sizes[drone]]

    cdef inline double weighed(self, double cost) noexcept:
        return cost + self.balance * max(cost, 0) ** 2

    cdef double total(self) noexcept:
        cdef double total = 0
        cdef Py_ssize_t drone
        for drone in range(self.drones):
            total += self.weighed(self.cost(drone))
        return total

    cdef void add_up(self, Py_ssize_t drone) noexcept:
        cdef double* so_far = &self.so_far[drone, 0]
        cdef Py_ssize_t k
        for k in range(self.sizes[drone]):
            so_far[k + 1] = so_far[k] + self.leg(drone, k, self.tours[drone, k])

    cdef void insert(self, Py_ssize_t drone, Py_ssize_t slot, int64_t place) noexcept:
        cdef Py_ssize_t k
        for k in range(self.sizes[drone], slot, -1):
            self.tours[drone, k] = self.tours[drone, k - 1]
        self.tours[drone, slot] = place
        self.sizes[drone] += 1
        self.add_up(drone)

    cdef void insert_cheaply(self, int64_t place) noexcept:
        cdef Py_ssize_t drone, slot, best_drone = 0, best_slot = 0
        cdef double extra, best = INFINITY
        cdef int64_t after
        for drone in range(self.drones if self.sizes[0] else 1):
            for slot in range(self.sizes[drone] + 1):
                extra = self.leg(drone, slot, place)
                if slot < self.sizes[drone]:
                    after = self.tours[drone, slot]
                    extra += self.between[place, after] - self.leg(drone, slot, after)
                extra = self.weighed(self.cost(drone) + extra) - self.weighed(self.cost(drone))
                if extra < best:
                    best, best_drone, best_slot = extra, drone, slot
        self.insert(best_drone, best_slot, place)

    cdef bint relocate(self) noexcept:
        """Take out each place in turn, and put it back where it costs least."""
        cdef double before = self.total()
        cdef Py_ssize_t place, drone, k, kept
        for place in range(self.between.shape[0]):
            for drone in range(self.drones):
                kept = 0
                for k in range(self.sizes[drone]):
                    self.tours[drone, kept] = self.tours[drone, k]
                    kept += self.tours[drone, k] != place
                if kept < self.sizes[drone]:
                    self.sizes[drone] = kept
                    self.add_up(drone)
            self.insert_cheaply(place)
        return self.total() < before - 1e-9

    cdef bint reverse(self, Py_ssize_t drone) noexcept:
        """2-opt: fly a stretch backwards wherever that is shorter."""
        cdef Py_ssize_t i, j, k, size = self.sizes[drone]
        cdef int64_t* tour = &self.tours[drone, 0]
        cdef double change
        cdef bint improved = False
        for i in range(size):
            for j in range(i + 1, size):
                change = self.leg(drone, i, tour[j]) - self.leg(drone, i, tour[i])
                if j + 1 < size:
                    change += self.between[tour[i], tour[j + 1]]
                    change -= self.between[tour[j], tour[j + 1]]
                if change < -1e-9:
                    improved = True
                    for k in range((j - i + 1) // 2):
                        tour[i + k], tour[j - k] = tour[j - k], tour[i + k]
        self.add_up(drone)
        return improved

    cdef double spliced(self, Py_ssize_t a, Py_ssize_t i, Py_ssize_t b, Py_ssize_t j) noexcept:
        """The weighed cost of a's first i places, then b's from its j-th on."""
        cdef double cost = self.so_far[a, i]
        if j < self.sizes[b]:
            cost += self.leg(a, i, self.tours[b, j]) + self.cost(b) - self.so_far[b, j + 1]
        return self.weighed(cost)

    cdef bint swap_tails(self) except -1:
        """For each two drones, exchange the ends of their tours where that gains most."""
        cdef Py_ssize_t a, b, i, j, best_i, best_j
        cdef double best, cost
        cdef bint improved = False
        for a in range(self.drones):
            for b in range(a + 1, self.drones):
                best, best_i = self.weighed(self.cost(a)) + self.weighed(self.cost(b)) - 1e-9, -1
                for i in range(self.sizes[a] + 1):
                    for j in range(self.sizes[b] + (a > 0 or i > 0)):
                        cost = self.spliced(a, i, b, j) + self.spliced(b, j, a, i)
                        if cost < best:
                            best, best_i, best_j = cost, i, j
                if best_i >= 0:
                    improved = True
                    tail_a, tail_b = self.cut(a, best_i), self.cut(b, best_j)
                    for place in tail_b:
                        self.insert(a, self.sizes[a], place)
                    for place in tail_a:
                        self.insert(b, self.sizes[b], place)
        return improved

    cdef list cut(self, Py_ssize_t drone, Py_ssize_t slot):
        tail = [self.tours[drone, k] for k in range(slot, self.sizes[drone])]
        self.sizes[drone] = slot
        return tail
