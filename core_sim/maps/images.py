"""Which pixels of an image are free, and which mark the start."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from core_sim.arrays import Bools, Bytes
from core_sim.errors import InputError
from core_sim.files import replacing
from core_sim.kernels.grid import MAX_SIDE
from core_sim.maps.map import Map, cropped

PIXELS_PER_CELL = 2
MAX_PIXELS = PIXELS_PER_CELL * MAX_SIDE  # a side

WALL_GREY, FREE_GREY, MARKER_GREY = 127, 195, 208  # the datasets' palette
LIGHT = 150  # anything above is free
GOAL_GREYS = 50, 80  # ORION's goals, which are free
ROS_UNKNOWN_GREY, ROS_FREE_GREY = 205, 254

Image.init()
# Pillow would hand an EPS file to Ghostscript, which is to run it.
FORMATS = sorted(set(Image.OPEN) - {"EPS"}, key=lambda name: name != "PNG")
SUFFIXES = {suffix for suffix, name in Image.registered_extensions().items() if name in FORMATS}


def open_image(path: Path) -> Image.Image:
    """The image as a viewer shows it on white paper: 8 bits deep, in mode L or RGB."""
    try:
        with Image.open(path, formats=FORMATS) as file:
            if max(file.size) > MAX_PIXELS:
                raise Image.DecompressionBombError
            ImageOps.exif_transpose(file, in_place=True)
            return _flattened(file)
    except Image.DecompressionBombError:
        raise InputError(f"{path}: larger than the limit of {MAX_PIXELS} pixels a side") from None
    except Image.UnidentifiedImageError:
        raise InputError(f"{path}: not an image, or a damaged one") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def _flattened(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips these
        values = np.nan_to_num(np.asarray(image, np.float32))
        white = 1 if values.max() <= 1 else 255 if values.max() <= 255 else 65535
        return Image.fromarray(np.rint(values * (255 / white)).clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = image if image.mode == "RGBA" else image.convert("RGBA")
        if image.getchannel("A").getextrema() != (255, 255):
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    return image.convert("L" if image.mode in ("1", "L") else "RGB")


def read_pixels(path: Path) -> tuple[Bools, Bools, bool]:
    """An image's free pixels and its marker's cells; and whether it is just like a dataset's."""
    image = open_image(path)
    grey = np.asarray(image if image.mode == "L" else image.convert("L"))
    if _is_mostly(grey, (0, ROS_UNKNOWN_GREY, ROS_FREE_GREY)) and ROS_UNKNOWN_GREY in grey:
        raise InputError(f"{path}: a ROS map, whose grey means unknown: give its YAML file")
    free = grey > LIGHT
    is_dataset = 2 * np.count_nonzero(grey == WALL_GREY) >= free.size - np.count_nonzero(free)
    if is_dataset:  # in a drawing, these greys are dark walls
        free |= (grey >= GOAL_GREYS[0]) & (grey <= GOAL_GREYS[1])

    yellow, marked = _yellow(image), grey == MARKER_GREY
    marker = ~whole_cells(~(yellow | marked), outside=True)
    if is_dataset and marker.any() and cropped(marker).mean() > 0.5:
        return free, marker, True
    # Smoothing and JPEG leave stray pixels of any grey, so elsewhere only a patch is a marker.
    marker = whole_cells(yellow)
    patches = whole_cells(whole_cells(marked)).repeat(2, 0).repeat(2, 1)
    return free, marker if marker.any() else patches[: len(marker), : marker.shape[1]], False


def _is_mostly(grey: Bytes, values: tuple[int, ...]) -> bool:
    return bool(np.isin(grey[::7, ::7], values).mean() > 0.99)


def _yellow(image: Image.Image) -> Bools:
    if image.mode == "L":
        return np.zeros(image.size[::-1], bool)
    red, green, blue = (np.asarray(band) for band in image.split())
    return (red > 230) & (green > 190) & (blue < 60)


def whole_cells(pixels: Bools, outside: bool = False) -> Bools:
    """The 2x2 blocks in which every pixel is set. An odd side is filled up with `outside`."""
    height, width = pixels.shape
    if height % 2 or width % 2:
        pixels = np.pad(pixels, ((0, height % 2), (0, width % 2)), constant_values=outside)
    pairs = pixels[0::2] & pixels[1::2]
    return pairs[:, 0::2] & pairs[:, 1::2]


def write_png(site: Map, path: Path) -> None:
    """Write a map as a dataset PNG that reads back the same."""
    grey = np.where(site.free, np.uint8(FREE_GREY), np.uint8(WALL_GREY))
    column, row = site.start
    for reach in (3, 2, 1, 0):  # the largest square that fits, so that its centroid is the start
        patch = grey[
            max(row - reach, 0) : row + reach + 1, max(column - reach, 0) : column + reach + 1
        ]
        if np.count_nonzero(patch == FREE_GREY) == (2 * reach + 1) ** 2:
            patch[:] = MARKER_GREY
            break
    pixels = grey.repeat(PIXELS_PER_CELL, 0).repeat(PIXELS_PER_CELL, 1)
    with replacing(path) as scratch:
        Image.fromarray(pixels).save(scratch, "PNG")
