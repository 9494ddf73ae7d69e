# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The camera: 4-connected Bresenham rays, one every half degree, that stop at the first wall.

Neighbouring rays mostly run through the same cells. Each distinct line is stored once, and a walk
takes it up where it parts from the line before. It copies the cells that it meets into a `view`,
which has one `spot` for each cell in range, sector by sector, and 0 where nothing was seen.
"""

from functools import lru_cache

import numpy as np

from libc.limits cimport INT_MAX
from libc.math cimport fmod, isfinite, rint
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport abs
from libc.string cimport memcpy, memset

from core_sim.kernels.belief cimport MEMOS, Cluster, Memo, clusters_of
from core_sim.kernels.support.buffers cimport FLOAT, data, zeros
from core_sim.kernels.grid cimport OCCUPIED, OUTSIDE, UNKNOWN, cell_at
from core_sim.kernels.places cimport Places, places_on

from core_sim.kernels.rays import ray_table

MAX_RADIUS = 500


def sensor_for(Grid grid not None, double reach):
    """The sensor that reaches `reach` metres on grids like this one. It has no state."""
    return _sensor(round(reach / grid.cell_size), grid.stride)


@lru_cache(maxsize=256)
def _sensor(int radius, int stride):
    if not 2 <= radius <= MAX_RADIUS:
        raise ValueError(f"the sensor must reach 2 to {MAX_RADIUS} cells, not {radius}")
    table = ray_table(radius, RAYS, SECTORS)
    cdef Sensor sensor = Sensor.__new__(Sensor)
    sensor.line_of_ray, sensor.line_starts = table.line_of_ray, table.line_starts
    sensor.shared_steps, sensor.sector_starts = table.shared_steps, table.sector_starts
    sensor.offsets = offsets = table.spot_cells @ np.array([1, stride], np.intc)
    sensor.steps = np.rec.fromarrays([offsets[table.spot_of_step], table.spot_of_step])
    sensor.crossing = np.rec.fromarrays(table.crossing)
    sensor.lines, sensor.spots = len(table.shared_steps), len(offsets)
    sensor.radius, sensor.stride = radius, stride
    return sensor


@lru_cache(maxsize=64)
def sector_shares(double fov):
    """(sector, heading): the share of the sector in view; and the same, favouring the middle."""
    width = 360.0 / SECTORS
    headings = np.arange(SECTORS) * width
    off_axis = np.abs((headings[:, None] + width / 2 - headings + 180) % 360 - 180)
    in_view = np.clip((fov / 2 - off_axis) / width + 0.5, 0, 1)
    return in_view, in_view * (1 - 0.1 * (off_axis / fov) ** 2)


cdef class Sensor:
    def scan(
        self, Grid truth not None, Belief belief not None,
        double x, double y, double heading, double fov,
    ):
        """Copy into `belief` what a drone at this pose sees of `truth`."""
        self.check(truth)
        truth.require_like(belief)
        cdef int origin = cell_at(truth, x, y)
        cdef Span span = self.span(heading, fov)
        cdef bytearray scratch = bytearray(self.spots)
        cdef uint8_t* view = scratch
        cdef IntList seen = IntList()
        with nogil:
            self.look(truth, origin, span, view, seen)
            belief.learn(truth, seen.items, seen.size)

    def unknown_by_sector(
        self, Belief belief not None, positions, double heading=0, double fov=360
    ):
        """(n, 36) unknown cells in view, by their bearing. Only known walls block the view."""
        self.check(belief)
        belief.refresh()
        cdef Places places = places_on(belief, positions)
        cdef Span span = self.span(heading, fov)
        result, scratch = zeros(FLOAT, places.size, SECTORS), bytearray(self.spots)
        cdef float* counts = <float*>data(result)
        cdef uint8_t* view = scratch
        cdef Py_ssize_t i
        with nogil:
            for i in range(places.size):
                self.count_unknown(belief, places.items[i].cell, span, view, counts + i * SECTORS)
        return result

    cdef int check(self, Grid grid) except -1:
        if self.radius == 0 or grid.stride != self.stride:
            raise ValueError("this sensor was not made for this grid: use sensor_for")
        return 0

    cdef Span span(self, double heading, double fov) except *:
        if not (isfinite(heading) and 0 < fov <= 360):
            raise ValueError("a view needs a finite heading and a field of view up to 360 degrees")
        cdef int first = (<int>rint(2 * fmod(heading, 360) - fov) + 2 * RAYS) % RAYS
        cdef int last = first + min(<int>rint(2 * fov), RAYS - 1)
        last = self.line_of_ray[last % RAYS] + self.lines * (last // RAYS)
        return Span(self.line_of_ray[first], last)

    cdef int look(
        self, Grid grid, int cell, Span span, uint8_t* view, IntList seen
    ) except -1 nogil:
        """Fill `seen` with the cells in view, each once."""
        walk(self, grid.cells + cell, span, NULL, view, False)
        seen.reserve(self.spots + 1)
        cdef const int* offsets = &self.offsets[0]
        cdef int64_t* out = seen.items
        cdef Py_ssize_t first, spot
        cdef uint64_t word
        for first in range(0, self.spots, 8):
            memcpy(&word, view + first, 8)
            if word:
                for spot in range(first, first + 8):
                    out[0] = cell + offsets[spot]
                    out += view[spot] != 0
        seen.size = out - seen.items
        return 0

    cdef void count_all_round(
        self, Belief belief, int cell, uint8_t* view, float* sectors
    ) noexcept nogil:
        """`count_unknown` over a full turn, remembered until something in range changes."""
        cdef Memo* memo = belief.memos + cell % MEMOS
        cdef bint is_other = memo.cell != cell or memo.radius != self.radius
        if is_other or belief.changed_near(cell, self.radius, memo.version):
            memo.cell, memo.radius, memo.version = cell, self.radius, belief.version
            self.count_unknown(belief, cell, Span(0, self.lines - 1), view, memo.sectors)
        memcpy(sectors, memo.sectors, sizeof(memo.sectors))

    cdef void count_unknown(
        self, Belief belief, int cell, Span span, uint8_t* view, float* sectors
    ) noexcept nogil:
        """The belief's clusters must be up to date."""
        cdef uint8_t[2 * RAYS] wanted
        if belief.cells[cell] == UNKNOWN:
            walk(self, belief.cells + cell, span, NULL, view, True)
        elif cross_frontiers(self, belief, cell, wanted):
            walk(self, belief.cells + cell, span, wanted, view, True)
        else:
            memset(sectors, 0, SECTORS * sizeof(float))
            return
        cdef const int* starts = &self.sector_starts[0]
        cdef Py_ssize_t sector, spot, count
        cdef uint64_t word, ones = 0x0101010101010101
        for sector in range(SECTORS):
            count = 0
            for spot in range(starts[sector], starts[sector + 1], 8):
                memcpy(&word, view + spot, 8)
                # Eight spots at once: only UNKNOWN has bit 6 without bit 7. The product sums them.
                count += ((word >> 6 & ~word >> 7 & ones) * ones) >> 56
            sectors[sector] = count


cdef inline void walk(
    Sensor sensor, const uint8_t* origin, Span span, const uint8_t* wanted, uint8_t* view,
    bint endless,
) noexcept nogil:
    """If `endless`, a line that leaves the grid goes on through the unknown."""
    cdef const Step* steps = &sensor.steps[0]
    cdef const int* starts = &sensor.line_starts[0]
    cdef const int* shared = &sensor.shared_steps[0]
    cdef Py_ssize_t turn, line, k, end, lines = sensor.lines
    cdef int skip = 0  # steps in common with the line that was walked last
    cdef int clear = 0  # steps that it took before a wall or its end
    cdef int inside = INT_MAX  # steps that it took before it left the grid
    cdef uint8_t value
    memset(view, 0, sensor.spots)
    for turn in range(span.first, span.last + 1):
        line = turn if turn < lines else turn - lines
        skip = min(skip, shared[line])
        if (wanted and not wanted[line]) or clear < skip:
            continue
        k, end = starts[line] + skip, starts[line + 1]
        if skip <= inside:
            inside = INT_MAX
            while k < end:
                value = view[steps[k].spot] = origin[steps[k].offset]
                if value <= OCCUPIED:
                    if endless and value == OUTSIDE:
                        inside = k - starts[line]
                    break
                k += 1
        while endless and inside != INT_MAX and k < end:
            view[steps[k].spot] = UNKNOWN
            k += 1
        clear, skip = k - starts[line], INT_MAX


cdef bint cross_frontiers(Sensor sensor, Belief belief, int cell, uint8_t* wanted) noexcept nogil:
    """Want the lines that cross a frontier, the only way from free space to the unknown, if any."""
    cdef int radius = sensor.radius, stride = belief.stride, lines = sensor.lines
    cdef int x = cell % stride, y = cell // stride, dx, dy, depth = 0
    cdef int[2 * RAYS + 1] changes  # in how many spans a line lies, from one line to the next
    cdef const int64_t* members = belief.members.items
    cdef const Cluster* cluster
    cdef Py_ssize_t i, k
    cdef bint found = False
    cdef Span span
    for i in range(belief.cluster_count):
        cluster = clusters_of(belief) + i
        dx = max(cluster.box.left - x, 0, x - cluster.box.right)
        dy = max(cluster.box.top - y, 0, y - cluster.box.bottom)
        if dx * dx + dy * dy > (radius + 1) * (radius + 1):
            continue
        if not found:
            memset(changes, 0, (2 * lines + 1) * sizeof(int))
            found = True
        for k in range(cluster.first, cluster.first + cluster.size):
            dx, dy = <int>members[k] % stride - x, <int>members[k] // stride - y
            if abs(dx) <= radius and abs(dy) <= radius:
                span = sensor.crossing[dy + radius, dx + radius]
                changes[span.first] += 1
                changes[span.last + 1] -= 1
    if found:
        for k in range(2 * lines):
            depth += changes[k]
            wanted[k] = depth > 0
        for k in range(lines):
            wanted[k] |= wanted[k + lines]
    return found
