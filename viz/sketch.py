"""Flat shapes and labels in a world's own units, for the patrol's and the arena's frames."""

from copy import copy
from functools import cache

import numpy as np
from matplotlib.font_manager import findfont
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from core_sim.arrays import Bools, Bytes
from viz import style

OVERSAMPLING = 2  # Pillow draws without antialiasing


class Sketch:
    """Sizes are in pixels. A point is drawn at pixel `offset + scale * point`."""

    def __init__(self, size: tuple[int, int], offset: ArrayLike = 0, scale: ArrayLike = 1) -> None:
        self.image = Image.new("RGB", (OVERSAMPLING * size[0], OVERSAMPLING * size[1]), style.FREE)
        self.pen = ImageDraw.Draw(self.image)
        self.offset, self.scale = np.asarray(offset), np.asarray(scale)

    def copy(self) -> "Sketch":
        other = copy(self)
        other.image = self.image.copy()
        other.pen = ImageDraw.Draw(other.image)
        return other

    def in_pixels(self) -> "Sketch":
        """The same picture, addressed from its top left corner."""
        other = copy(self)
        other.offset, other.scale = np.array(0), np.array(1)
        return other

    def frame(self) -> Bytes:
        return np.asarray(self.image.reduce(OVERSAMPLING).convert("RGBA"))

    def box(self, a: ArrayLike, b: ArrayLike, fill: str | None, edge: str | None = None) -> None:
        corners = np.sort(self._pixels([a, b]), 0).ravel().tolist()
        self.pen.rectangle(corners, fill, edge, 2 * OVERSAMPLING)

    def polygon(self, points: ArrayLike, fill: str) -> None:
        self.pen.polygon(self._pixels(points).ravel().tolist(), fill)

    def line(self, points: ArrayLike, colour: str, width: int = 2) -> None:
        self.pen.line(self._pixels(points).ravel().tolist(), colour, OVERSAMPLING * width, "curve")

    def disc(self, centre: ArrayLike, radius: int, fill: str | None, edge: str | None) -> None:
        corners = self._pixels(centre) + OVERSAMPLING * radius * np.array([[-1], [1]])
        self.pen.ellipse(corners.ravel().tolist(), fill, edge, 2 * OVERSAMPLING)

    def text(self, at: ArrayLike, text: str, colour: str = style.INK, anchor: str = "mm") -> None:
        self.pen.text(self._pixels(at).tolist(), text, colour, _font(), anchor)

    def bar(self, left: float, middle: float, width: float, share: float, colour: str) -> None:
        self.box((left, middle - 4), (left + width, middle + 4), style.UNKNOWN)
        if share > 0:
            self.box((left, middle - 4), (left + width * share, middle + 4), colour)

    def mask(self, cells: Bools, a: ArrayLike, b: ArrayLike, colour: str) -> None:
        """Paint the cells that are set, of a grid that spans from corner `a` to corner `b`."""
        (left, top), (right, bottom) = self._pixels([a, b]).round().astype(int).tolist()
        size = max(right - left, 1), max(bottom - top, 1)
        stencil = Image.fromarray(np.uint8(255) * cells).resize(size, Image.Resampling.BOX)
        self.image.paste(colour, (left, top), stencil)

    def _pixels(self, points: object) -> np.ndarray:
        return OVERSAMPLING * (self.offset + self.scale * np.asarray(points, float))


@cache
def _font() -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(str(findfont("DejaVu Sans")), 12 * OVERSAMPLING)
