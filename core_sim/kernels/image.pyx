# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Maps as the small square pictures that the networks see."""

import numpy as np

from libc.stdint cimport uint8_t
from libc.string cimport memset

from .belief cimport Belief
from .grid cimport FREE, OCCUPIED, Box, Grid, Point, to_metres

cpdef enum:  # where a pixel covers several cells, the highest value wins
    UNKNOWN_PIXEL, FREE_PIXEL, OBSTACLE_PIXEL, FRONTIER_PIXEL

cdef struct Window:  # a square of padded cells, drawn on `size` pixels a side
    int left, top, side, size


def crop_side(int extent, double scale, int patch):
    """`scale` times the extent, shrunk to a multiple of `patch` but never below the extent."""
    return max(int(extent * scale) // patch, (extent + patch - 1) // patch) * patch


def belief_image(Belief belief not None, double scale, int patch, sizes):
    """The explored part of a belief: (size, size) pixels, and their (centre x, y, side) in metres.

    The crop is padded to the least of `sizes` that holds it, or else shrunk to the largest.
    """
    belief.refresh()
    cdef Window window = window_on(belief, scale, patch, sizes)
    image = pooled(belief, window)
    cdef uint8_t[:, ::1] pixels = image
    cdef Py_ssize_t i
    cdef int x, y
    for i in range(belief.members.size):
        x, y = <int>belief.members.items[i] % belief.stride, <int>belief.members.items[i] // belief.stride
        x, y = (x - window.left) * window.size // window.side, (y - window.top) * window.size // window.side
        pixels[y, x] = FRONTIER_PIXEL
    return image, frame_of(belief, window)


def free_image(Grid grid not None, Grid framing not None, double scale, int patch, sizes):
    """1 where a pixel holds a free cell, in the crop that suits `framing`; and that crop's frame."""
    cdef Window window = window_on(framing, scale, patch, sizes)
    return pooled(grid, window, False), frame_of(framing, window)


cdef Window window_on(Grid grid, double scale, int patch, sizes) except *:
    if not (1 <= scale <= 10 and 1 <= patch <= 4096 and 1 <= min(sizes) <= max(sizes) <= 4096):
        raise ValueError("an image needs a scale of 1 to 10, and a patch and sizes of 1 to 4096")
    cdef Box box = grid.known if grid.known.right >= 0 else Box(1, 1, 1, 1)
    cdef int side = crop_side(max(box.right - box.left, box.bottom - box.top) + 1, scale, patch)
    cdef int size = min([fitting for fitting in sizes if fitting >= side], default=max(sizes))
    side = max(side, size)
    return Window(
        box.left - (side - (box.right - box.left + 1)) // 2,
        box.top - (side - (box.bottom - box.top + 1)) // 2,
        side, size,
    )


cdef frame_of(Grid grid, Window window):
    cdef double half = (window.side - 1) / 2.0
    cdef Point centre = to_metres(grid, Point(window.left + half, window.top + half))
    return np.array([centre.x, centre.y, window.side * grid.cell_size])


cdef inline int first_cell(Window window, int pixel) noexcept nogil:
    return (pixel * window.side + window.size - 1) // window.size


cdef pooled(Grid grid, Window window, bint walls=True):
    image = np.zeros((window.size, window.size), np.uint8)
    cdef uint8_t[:, ::1] pixels = image
    cdef int left = max(grid.known.left, window.left)
    cdef int width = min(grid.known.right + 1, window.left + window.side) - left
    if width <= 0:
        return image
    cdef int[::1] pixel_of = np.empty(width, np.intc)
    cdef bytearray scratch = bytearray(width)
    cdef uint8_t* strip = scratch
    cdef uint8_t* out
    cdef const uint8_t* cells
    cdef uint8_t value, wall = OBSTACLE_PIXEL if walls else UNKNOWN_PIXEL
    cdef int x, y, row, top, bottom
    with nogil:
        for x in range(width):
            pixel_of[x] = (left + x - window.left) * window.size // window.side
        for y in range(window.size):
            top = max(window.top + first_cell(window, y), grid.known.top)
            bottom = min(window.top + first_cell(window, y + 1), grid.known.bottom + 1)
            if top >= bottom:
                continue
            # Whole rows first: the compiler vectorises this, the larger part of the work.
            memset(strip, UNKNOWN_PIXEL, width)
            for row in range(top, bottom):
                cells = grid.cells + row * grid.stride + left
                for x in range(width):
                    value = wall if cells[x] == OCCUPIED else cells[x] == FREE
                    strip[x] = max(strip[x], value)
            out = &pixels[y, 0]
            for x in range(width):
                out[pixel_of[x]] = max(out[pixel_of[x]], strip[x])
    return image
