"""What a drawing's tones may mean: paper, ink, the pale ones between, and start markers."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from core_sim.arrays import Bools, Bytes
from core_sim.maps.images import (
    LIGHT,
    MARKER_GREY,
    ROS_FREE_GREY,
    ROS_UNKNOWN_GREY,
    grey_of,
    yellow_pixels,
)
from core_sim.maps.map import border
from core_sim.maps.shapes import grown, opened, parts_with

# Shares of the way from the darkest ink to the paper.
INK, PAPER = 0.5, 0.9
HALO, SPECK = 2, 10  # pixels that smoothing and JPEG leave beside a line, and in a stray spot
BLUR = 0.1  # metres; the halo at least, as a fine scan's lines are soft over many pixels
FILL = 2.0  # metres across, for colour to be a room's fill and not a line
MOST_MARKERS = 3  # patches of one colour, with those of a legend
COLOURED = 12  # levels between a pixel's channels


class Version(NamedTuple):
    """One way to read a picture."""

    free: Bools
    negated: bool = False  # dark is floor
    free_thresh: float = 0  # with which a YAML file gives about the same


def looks_surveyed(grey: Bytes) -> bool:
    """Whether it is in map_server's tones, or has their grey for unknown around white space."""
    share = np.bincount(grey.ravel(), minlength=256) / grey.size
    if share[ROS_FREE_GREY] and share[[0, ROS_UNKNOWN_GREY, ROS_FREE_GREY]].sum() > 0.999:
        return True
    unknown = np.abs(border(grey).astype(int) - ROS_UNKNOWN_GREY) <= 2
    return bool(unknown.mean() > 0.25 and share[250:].sum() > 0.001)


def markers(image: Image.Image) -> tuple[Bools, list[tuple[float, float]]]:
    """The pixels of the compact patches of yellow or of the marker's grey, and their centres."""
    grey = grey_of(image)
    greys = (grey >= MARKER_GREY - 2) & (grey <= MARKER_GREY + 2)
    pixels, centres = np.zeros_like(greys), []
    for coloured, side in ((yellow_pixels(image), 2), (greys, 4)):
        patches, count = ndimage.label(parts_with(opened(coloured, side), coloured))
        if count > MOST_MARKERS:  # a colour of the plan itself
            continue
        for number, box in enumerate(ndimage.find_objects(patches), 1):
            patch = patches[box] == number
            short, long = sorted(patch.shape)
            if box and patch.mean() > 0.5 and long <= min(3 * short, max(grey.shape) / 3):
                pixels[box] |= patch
                y, x = ((span.start + span.stop) / 2 for span in box)
                centres.append((x, y))
    return pixels, centres


def versions(
    image: Image.Image, marked: Bools, pixel: float, negate: bool | None
) -> Iterator[Version]:
    """The usual reading first: the lightest tone is floor, and all that stands out is wall."""
    grey = grey_of(image)
    tones = grey[~marked]
    darkest, lightest = int(tones.min()), int(tones.max())
    if darkest == lightest:
        yield Version(np.full(grey.shape, lightest > LIGHT))
        return
    halo = max(HALO, round(BLUR / pixel))
    if not negate:
        yield from _versions(grey, marked, _fills(image, pixel), halo, negated=False)
    if negate or (negate is None and np.mean(tones > (darkest + lightest) / 2) < 0.5):
        yield from _versions(255 - grey, marked, np.zeros_like(marked), halo, negated=True)


def _versions(
    grey: Bytes, marked: Bools, fills: Bools, halo: int, negated: bool
) -> Iterator[Version]:
    """With pale tones as wall; and, if there are any, as floor."""
    tones = grey[~marked]
    ink = int(tones.min())
    light = tones[tones > (ink + int(tones.max())) / 2]
    paper = np.median(light[light >= ink + PAPER * (np.percentile(light, 98) - ink)])
    ink_level, paper_level = (ink + share * (paper - ink) for share in (INK, PAPER))
    dark = (grey <= ink_level) & ~marked
    pale = (grey < paper_level) & ~dark
    if (clear := pale & ~grown(dark | marked | fills, halo)).any():
        spots, _ = ndimage.label(clear, np.ones((3, 3)))
        clear &= (np.bincount(spots.ravel()) >= SPECK)[spots]
    pale &= grown(clear, halo)
    yield Version(~(dark | pale), negated, 1 - (paper_level if pale.any() else ink_level) / 255)
    if pale.any() or (dark & fills).any():
        lowest = min(ink_level, np.median(grey[fills]) - 10) if fills.any() else ink_level
        yield Version(~dark | fills, negated, 1 - lowest / 255)


def _fills(image: Image.Image, pixel: float) -> Bools:
    if image.mode == "L":
        return np.zeros(image.size[::-1], bool)
    bands = [np.asarray(band) for band in image.split()]
    coloured = np.maximum.reduce(bands) - np.minimum.reduce(bands) > COLOURED
    # Tinted paper is no fill, and neither is the ink on it.
    if border(coloured).mean() > 0.5:
        return np.zeros_like(coloured)
    coloured &= grey_of(image) > 60
    return parts_with(opened(coloured, round(FILL / pixel)), coloured)
