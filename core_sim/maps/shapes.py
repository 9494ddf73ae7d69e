"""Measures and filters for shapes in a grid."""

import numpy as np
from scipy import ndimage

from core_sim.arrays import Bools, Bytes


def parts_with(seeds: Bools, within: Bools) -> Bools:
    """The connected parts of `within` that hold a seed."""
    if not seeds.any():
        return seeds
    parts, count = ndimage.label(within)
    return (np.bincount(parts[seeds], minlength=count + 1) > 0)[parts]


def grown(pixels: Bools, reach: int) -> Bools:
    return ndimage.maximum_filter(pixels, 2 * reach + 1) if pixels.any() else pixels


def opened(pixels: Bools, side: int) -> Bools:
    """The pixels that lie in a full square of that side."""
    if not pixels.any():
        return pixels
    side = min(max(side, 1), max(pixels.shape) + 1)
    return ndimage.grey_opening(pixels, (side, side), mode="constant")


def filled(shape: Bools) -> Bools:
    around, _ = ndimage.label(np.pad(~shape, 1, constant_values=True), np.ones((3, 3)))
    return (around != around[0, 0])[1:-1, 1:-1]


def perimeter(shape: Bools) -> int:
    padded = np.pad(shape, 1)
    return sum(int(np.count_nonzero(np.diff(padded, axis=axis))) for axis in (0, 1))


def sides(shape: Bools) -> Bytes:
    """For each cell, on how many of its four sides some of the shape lies, at any distance."""
    count = np.zeros(shape.shape, np.uint8)
    for axis in (0, 1):
        count += np.logical_or.accumulate(shape, axis)
        count += np.flip(np.logical_or.accumulate(np.flip(shape, axis), axis), axis)
    return count
