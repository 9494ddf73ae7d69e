"""Opening any image, and reading and writing the datasets' kind."""

from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, PngImagePlugin

from core_sim.arrays import Bools, Bytes
from core_sim.errors import InputError
from core_sim.files import replacing
from core_sim.kernels.grid import MAX_SIDE
from core_sim.maps.map import DATASET_CELL, Map, border, cropped

PIXELS_PER_CELL = 2
DATASET_PIXEL = DATASET_CELL / PIXELS_PER_CELL
CELL_KEY = "zlr-cell-size"  # in a PNG written with cells of another size
MAX_PIXELS = PIXELS_PER_CELL * MAX_SIDE  # a side

WALL_GREY, FREE_GREY, MARKER_GREY = 127, 195, 208  # the datasets' palette
LIGHT = 150  # anything above is free
GOAL_GREYS = 50, 80  # ORION's goals, which are free
ROS_UNKNOWN_GREY, ROS_FREE_GREY = 205, 254

DEPTHS = 1, 8, 10, 12, 14, 16  # bits in use, whatever the file could hold

Image.init()
# Pillow would hand an EPS file to Ghostscript, which is to run it.
FORMATS = sorted(set(Image.OPEN) - {"EPS"}, key=lambda name: name != "PNG")
SUFFIXES = {suffix for suffix, name in Image.registered_extensions().items() if name in FORMATS}


def open_image(path: Path, backing: int | None = None) -> Image.Image:
    """The image as a viewer shows it, on paper of grey `backing`: 8 bits deep, in mode L or RGB."""
    try:
        with Image.open(path, formats=FORMATS) as file:
            if max(file.size) > MAX_PIXELS:
                raise Image.DecompressionBombError
            ImageOps.exif_transpose(file, in_place=True)
            return _flattened(file, backing)
    except Image.DecompressionBombError:
        raise InputError(f"{path}: larger than the limit of {MAX_PIXELS} pixels a side") from None
    except Image.UnidentifiedImageError:
        raise InputError(f"{path}: not an image, or a damaged one") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def _flattened(image: Image.Image, backing: int | None) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips these
        values = np.nan_to_num(np.asarray(image, np.float32))
        white = next((2**bits - 1 for bits in DEPTHS if values.max() <= 2**bits - 1), values.max())
        grey = np.ceil(values * (255 / white) - 1e-3)  # undoes a shift by whole bits too
        return Image.fromarray(grey.clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = image if image.mode == "RGBA" else image.convert("RGBA")
        if (alpha := np.asarray(image.getchannel("A"))).min() < 255:
            if backing is None:  # white, unless that would hide all that is drawn
                backing = 0 if grey_of(image)[alpha > 127].min(initial=255) > 230 else 255
            paper = Image.new("RGBA", image.size, (backing, backing, backing))
            image = Image.alpha_composite(paper, image)
    return image.convert("L" if image.mode in ("1", "L") else "RGB")


def grey_of(image: Image.Image) -> Bytes:
    return np.asarray(image if image.mode == "L" else image.convert("L"))


def yellow_pixels(image: Image.Image) -> Bools:
    if image.mode == "L":
        return np.zeros(image.size[::-1], bool)
    red, green, blue = (np.asarray(band) for band in image.split())
    return (red > 230) & (green > 190) & (blue < 60)


def dataset_pixels(image: Image.Image) -> tuple[Bools, Bools] | None:
    """The free pixels and the marker's cells, if the image is just like a dataset's."""
    grey = grey_of(image)
    free = grey > LIGHT
    if 2 * np.count_nonzero(grey == WALL_GREY) < free.size - np.count_nonzero(free):
        return None
    free |= (grey >= GOAL_GREYS[0]) & (grey <= GOAL_GREYS[1])
    marker = ~blocks(~(yellow_pixels(image) | (grey == MARKER_GREY)), outside=True)
    # A drawing in the same grey, on white paper, is no dataset map.
    is_solid = np.isin(border(grey), (WALL_GREY, FREE_GREY, MARKER_GREY)).all()
    if is_solid and (marker & blocks(free)).any() and cropped(marker).mean() > 0.5:
        return free, marker
    return None


def written_cell_size(path: Path, image: Image.Image) -> float:
    try:
        size = float(image.info.get(CELL_KEY, DATASET_CELL))
    except ValueError:
        size = 0
    if not 0.001 <= size <= 1000:
        raise InputError(f"{path}: its {CELL_KEY} is not a size in metres")
    return size


def blocks(pixels: Bools, outside: bool = False) -> Bools:
    """The 2x2 blocks in which every pixel is set. An odd side is filled up with `outside`."""
    height, width = pixels.shape
    if height % 2 or width % 2:
        pixels = np.pad(pixels, ((0, height % 2), (0, width % 2)), constant_values=outside)
    pairs = pixels[0::2] & pixels[1::2]
    return pairs[:, 0::2] & pairs[:, 1::2]


def write_png(site: Map, path: Path, cell_size: float = DATASET_CELL) -> None:
    """Write a map as a dataset PNG that reads back the same."""
    with replacing(path) as scratch:
        scratch.write_bytes(png_of(site, cell_size))


def png_of(site: Map, cell_size: float) -> bytes:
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
    file, info = BytesIO(), PngImagePlugin.PngInfo()
    if cell_size != DATASET_CELL:
        info.add_text(CELL_KEY, repr(cell_size))
    Image.fromarray(pixels).save(file, "PNG", pnginfo=info)
    return file.getvalue()
