# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The camera: 4-connected Bresenham rays, one every half degree, that stop at the first wall.

Neighbouring rays mostly run through the same cells. Each distinct line is stored once, and a walk
takes it up where it parts from the line before.
"""

from functools import lru_cache

import numpy as np

from libc.limits cimport INT_MAX
from libc.math cimport fmod, isfinite, rint
from libc.stdint cimport int64_t, uint8_t
from libc.stdlib cimport abs
from libc.string cimport memcpy, memset

from .belief cimport Belief, Cluster, clusters_of, learn
from .grid cimport OCCUPIED, UNKNOWN, as_points, cell_at

MAX_RADIUS = 500


@lru_cache(maxsize=16)
def _lines(int radius):
    """The distinct rays: each ray's line, and the lines' starts, shared steps and (x, y) steps."""
    angles = np.arange(RAYS) * 2 * np.pi / RAYS
    ends = np.rint(radius * np.stack([np.cos(angles), np.sin(angles)], 1)).astype(int)
    is_new = np.r_[True, np.diff(ends, axis=0).any(1)]
    starts, shared, steps, previous = [0], [], [], []
    cdef int end_x, end_y, x, y, error, same
    for end_x, end_y in ends[is_new]:
        line, x, y, error = [], 0, 0, abs(end_x) - abs(end_y)
        while x != end_x or y != end_y:
            line.append((x, y))
            if error > 0:
                x, error = x + (1 if end_x > 0 else -1), error - 2 * abs(end_y)
            else:
                y, error = y + (1 if end_y > 0 else -1), error + 2 * abs(end_x)
        same = 0
        while same < min(len(line), len(previous)) and line[same] == previous[same]:
            same += 1
        steps += line
        starts.append(len(steps))
        shared.append(same)
        previous = line
    return [np.array(part, np.intc) for part in (is_new.cumsum() - 1, starts, shared, steps)]


@lru_cache(maxsize=256)
def _sensor(int radius, int stride):
    if not 2 <= radius <= MAX_RADIUS:
        raise ValueError(f"the sensor must reach 2 to {MAX_RADIUS} cells, not {radius}")
    cdef Sensor sensor = Sensor.__new__(Sensor)
    sensor.line_of_ray, sensor.line_starts, sensor.shared_steps, steps = _lines(radius)
    x, y = steps.T
    table = np.empty(len(steps), [(name, np.intc) for name in ("offset", "spot", "sector")])
    table["offset"] = y * stride + x
    table["spot"] = (y + radius) * (2 * radius + 1) + x + radius
    table["sector"] = (np.degrees(np.arctan2(y, x)) + 1e-9) % 360 // (360 // SECTORS)
    sensor.steps, sensor.radius, sensor.stride = table, radius, stride
    sensor.spots = (2 * radius + 1) * (2 * radius + 1)
    order = table["spot"].argsort()
    lines = np.searchsorted(sensor.line_starts, order, "right") - 1
    sensor.spot_lines = lines.astype(np.intc)
    sensor.spot_starts = table["spot"][order].searchsorted(np.arange(sensor.spots + 1)).astype(np.intc)
    return sensor


def sensor_for(Grid grid not None, double reach):
    """The sensor that reaches `reach` metres on grids like this one. It has no state."""
    return _sensor(round(reach / grid.cell_size), grid.stride)


cdef class Sensor:
    def scan(
        self, Grid truth not None, Belief belief not None,
        double x, double y, double heading, double fov,
    ):
        """Copy into `belief` what a drone at this pose sees of `truth`."""
        self.check(truth)
        if belief.stride != truth.stride or belief.size != truth.size:
            raise ValueError("the belief and the true map differ in shape")
        cdef int cell, origin = cell_at(truth, x, y)
        cdef IntList lit = IntList()
        cdef uint8_t[RAYS] in_view
        cdef Py_ssize_t i
        with nogil:
            self.aim(heading, fov, in_view)
            self.cast(truth, origin, in_view, False, lit)
            for i in range(lit.size):
                cell = origin + self.steps[lit.items[i]].offset
                learn(belief, cell, truth.cells[cell])

    def unknown_by_sector(self, Belief belief not None, positions, double heading=0, double fov=360):
        """(n, 36) unknown cells in view, by their bearing. Only known walls block the view."""
        self.check(belief)
        belief.refresh()
        cdef const double[:, :] points = as_points(positions)
        result = np.zeros((points.shape[0], SECTORS), np.float32)
        cdef float[:, ::1] counts = result
        cdef bytearray scratch = bytearray(self.spots)
        cdef uint8_t* counted = scratch
        cdef IntList lit = IntList()
        cdef uint8_t[RAYS] in_view, wanted
        cdef int[SECTORS] tally
        cdef Py_ssize_t i, k
        cdef int origin
        cdef Step step
        with nogil:
            self.aim(heading, fov, in_view)
            for i in range(points.shape[0]):
                origin = cell_at(belief, points[i, 0], points[i, 1])
                if not towards_unknown(self, belief, origin, in_view, wanted):
                    continue
                self.cast(belief, origin, wanted, True, lit)
                memset(counted, 0, self.spots)
                memset(tally, 0, sizeof(tally))
                for k in range(lit.size):
                    step = self.steps[lit.items[k]]
                    tally[step.sector] += 1 - counted[step.spot]
                    counted[step.spot] = 1
                for k in range(SECTORS):
                    counts[i, k] = tally[k]
        return result

    cdef int check(self, Grid grid) except -1:
        if self.radius == 0 or grid.stride != self.stride:
            raise ValueError("this sensor was not made for this grid: use sensor_for")
        return 0

    cdef int aim(self, double heading, double fov, uint8_t* wanted) except -1 nogil:
        """Set `wanted[line]` for the lines in view, and clear it for the rest."""
        if not (isfinite(heading) and 0 < fov <= 360):
            raise ValueError("a view needs a finite heading and a field of view up to 360 degrees")
        cdef int lines = self.shared_steps.shape[0]
        cdef int first_ray = (<int>rint(2 * fmod(heading, 360) - fov) + 2 * RAYS) % RAYS
        cdef int last_ray = first_ray + min(<int>rint(2 * fov), RAYS - 1)
        cdef int first = self.line_of_ray[first_ray], last = self.line_of_ray[last_ray % RAYS]
        memset(wanted, False, lines)
        if last_ray >= RAYS:
            memset(wanted, True, last + 1)
            last = lines - 1
        memset(wanted + first, True, last + 1 - first)
        return 0

    cdef int cast(
        self, Grid grid, int cell, const uint8_t* wanted, bint only_unknown, IntList lit
    ) except -1 nogil:
        """Fill `lit` with the steps that the wanted lines take, their last walls included."""
        lit.reserve(self.steps.shape[0] + 1)
        cdef const uint8_t* origin = grid.cells + cell
        cdef const Step* steps = &self.steps[0]
        cdef int64_t* out = lit.items
        cdef Py_ssize_t line, begin, end, k
        cdef int skip = 0  # steps in common with the line that was walked last
        cdef int clear = 0  # steps that it took before a wall or its end
        cdef uint8_t value
        for line in range(self.shared_steps.shape[0]):
            skip = min(skip, self.shared_steps[line])
            if not wanted[line] or clear < skip:
                continue
            begin, end = self.line_starts[line], self.line_starts[line + 1]
            k = begin + skip
            while k < end:
                value = origin[steps[k].offset]
                out[0] = k
                out += value == UNKNOWN or not only_unknown
                if value == OCCUPIED:
                    break
                k += 1
            clear, skip = k - begin, INT_MAX
        lit.size = out - lit.items
        return 0


cdef bint towards_unknown(
    Sensor sensor, Belief belief, int cell, const uint8_t* in_view, uint8_t* wanted
) noexcept nogil:
    """Want the lines in view that cross a frontier, the only way from free space to the unknown."""
    cdef int lines = sensor.shared_steps.shape[0], radius = sensor.radius, stride = belief.stride
    if belief.cells[cell] == UNKNOWN:
        memcpy(wanted, in_view, lines)
        return True
    memset(wanted, False, lines)
    cdef int x = cell % stride, y = cell // stride, dx, dy, spot, k
    cdef const int* starts = &sensor.spot_starts[0]
    cdef const int* through = &sensor.spot_lines[0]
    cdef const int64_t* members = belief.members.items
    cdef Py_ssize_t i, member
    cdef Cluster cluster
    cdef bint found = False
    for i in range(belief.cluster_count):
        cluster = clusters_of(belief)[i]
        dx = max(cluster.box.left - x, 0, x - cluster.box.right)
        dy = max(cluster.box.top - y, 0, y - cluster.box.bottom)
        if dx * dx + dy * dy > (radius + 1) * (radius + 1):
            continue
        for member in range(cluster.first, cluster.first + cluster.size):
            dx, dy = <int>members[member] % stride - x, <int>members[member] // stride - y
            if abs(dx) <= radius and abs(dy) <= radius:
                found, spot = True, (dy + radius) * (2 * radius + 1) + dx + radius
                for k in range(starts[spot], starts[spot + 1]):
                    wanted[through[k]] = in_view[through[k]]
    return found
