"""A floor in the forms in which people draw and save it. A pixel is 0.2 m."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from scipy import ndimage

MARGIN = 60


def offices():
    """The cells of a corridor with eight rooms."""
    free = np.ones((47, 67), bool)
    free[[20, 26]] = free[:20, 16::17] = free[27:, 16::17] = False
    for left in range(3, 67, 17):
        free[[20, 26], left : left + 3] = True
    return free


class Sheet:
    def __init__(self, cells):
        floor = np.pad(cells, MARGIN // 2)
        walls = ndimage.binary_dilation(floor, np.ones((3, 3))) & ~floor
        self.floor, self.walls = (grid.repeat(2, 0).repeat(2, 1) for grid in (floor, walls))
        self.height, self.width = self.floor.shape
        self.area = cells.sum() * 0.16

    def page(self, wall=(0, 0, 0), paper=(255, 255, 255), floor=None, entrance=0):
        pixels = np.where(self.walls[..., None], wall, paper).astype(np.uint8)
        pixels[self.floor] = floor or paper
        if entrance:  # in the longest stretch of the left wall
            left = self.floor.any(0).argmax()
            middle = ndimage.distance_transform_cdt(self.floor[:, left]).argmax()
            rows = slice(middle - entrance // 2, middle + entrance // 2)
            pixels[rows, left - 2 : left] = floor or paper
        return Image.fromarray(pixels)

    def frame(self, image, inset=5, colour="black"):
        box = inset, inset, self.width - 1 - inset, self.height - 1 - inset
        ImageDraw.Draw(image).rectangle(box, outline=colour, width=2)
        return image

    def tinted(self, colour):
        """With the right third of the floor filled."""
        pixels = np.array(self.page())
        columns = np.nonzero(self.floor)[1]
        pixels[self.floor & (np.arange(self.width) > np.percentile(columns, 67))] = colour
        return Image.fromarray(pixels)

    def gridded(self, grey):
        pixels = np.array(self.page())
        pixels[::10] = pixels[:, ::10] = grey
        pixels[self.walls] = 0
        return Image.fromarray(pixels)


def box(image, corners, fill=None, outline=None):
    ImageDraw.Draw(image).rectangle(corners, fill, outline, 2)
    return image


def titled(image, colour="black"):
    ImageDraw.Draw(image).text((14, 12), "GROUND FLOOR 08", colour, ImageFont.load_default(20))
    return image


def grey(image, dtype=np.uint8):
    return np.asarray(image.convert("L")).astype(dtype)


def noisy(image):
    shade = np.linspace(0.97, 0.85, image.width)
    noise = np.random.default_rng(0).normal(0, 4, image.size[::-1])
    return Image.fromarray((grey(image) * shade + noise + 10).clip(0, 255).astype(np.uint8))


def on_nothing(sheet, ink):
    return Image.fromarray(
        np.dstack([np.full_like(sheet.walls, ink, np.uint8), sheet.walls * np.uint8(255)])
    )


WHITE, BLACK, NAVY, YELLOW = (255, 255, 255), (0, 0, 0), (20, 60, 140), (255, 220, 0)

# These must be read. A name's suffix is the file's format.
CLEAR = {
    "clean.png": lambda s: s.page(),
    "shifted.png": lambda s: s.page().crop((1, 3, s.width, s.height)),
    "cropped.png": lambda s: s.page().crop(Image.fromarray(s.walls).getbbox()),
    "title bar.png": lambda s: box(s.page(), (0, 0, s.width, 15), "black"),
    "title.png": lambda s: titled(s.page()),
    "legend box.png": lambda s: box(s.page(), (10, 10, 50, 30), outline="black"),
    "frame.png": lambda s: s.frame(s.page()),
    "frame at the edge.png": lambda s: s.frame(s.page(), 0),
    "double frame.png": lambda s: s.frame(s.frame(titled(s.page()), 2), 8),
    "grey frame.png": lambda s: s.frame(s.page(), colour=(200, 200, 200)),
    "grey caption.png": lambda s: box(s.page(), (20, 10, 120, 26), (208, 208, 208)),
    "grey swatch.png": lambda s: box(s.page(), (20, 10, 40, 26), (208, 208, 208)),
    "yellow legend.png": lambda s: box(s.page(), (10, 10, 21, 21), YELLOW),
    "boxed legend.png": lambda s: box(
        box(s.page(), (14, 14, 21, 21), YELLOW), (8, 8, 50, 28), outline="black"
    ),
    "entrance.png": lambda s: s.page(entrance=8),
    "light walls.png": lambda s: s.page((170, 170, 170)),
    "marker-grey walls.png": lambda s: s.page((208, 208, 208)),
    "dataset-grey walls.png": lambda s: box(s.page((127, 127, 127)), (10, 10, 21, 21), YELLOW),
    "light walls, dark title.png": lambda s: titled(s.page((190, 200, 230))),
    "yellow walls.png": lambda s: s.page(YELLOW),
    "red walls.png": lambda s: s.page((220, 30, 30)),
    "cream paper.png": lambda s: s.page((70, 50, 30), (245, 235, 200)),
    "grey paper.png": lambda s: s.page(paper=(140, 140, 140)),
    "white floor on grey.png": lambda s: s.page(paper=(170, 170, 170), floor=WHITE),
    "white floor on black.png": lambda s: s.page(paper=BLACK, floor=WHITE),
    "pastel floor.png": lambda s: s.page(floor=(200, 225, 245)),
    "white on black.png": lambda s: s.page(WHITE, BLACK),
    "blueprint.png": lambda s: s.frame(titled(s.page(WHITE, NAVY), "white"), colour="white"),
    "white swatch on black.png": lambda s: box(s.page(WHITE, BLACK), (10, 10, 60, 40), "white"),
    "black on nothing.png": lambda s: on_nothing(s, 0),
    "white on nothing.png": lambda s: on_nothing(s, 255),
    "palette.gif": lambda s: s.page((40, 40, 160)).quantize(4),
    "photo.jpg": lambda s: titled(s.page()),
    "blueprint.jpg": lambda s: s.page(WHITE, NAVY),
    "photo.webp": lambda s: s.page(),
    "blurred.png": lambda s: s.page().filter(ImageFilter.GaussianBlur(0.6)),
    "12 bit.png": lambda s: Image.fromarray(grey(s.page(), np.uint16) * 16),
    "10 bit.tif": lambda s: Image.fromarray(grey(s.page(), np.uint16) * 4),
    "ones and zeros.png": lambda s: Image.fromarray(grey(s.page()) // 255),
}

# These may be refused.
UNCLEAR = {
    "wide entrance.png": lambda s: s.page(entrance=30),
    "wide entrance, legend.png": lambda s: box(
        s.page(entrance=30), (10, 10, 70, 40), outline="black"
    ),
    "frame and entrance.png": lambda s: s.frame(s.page(entrance=8)),
    "frame, entrance, marker.png": lambda s: box(
        s.frame(s.page(entrance=8)), (10, 10, 21, 21), YELLOW
    ),
    "entrance by a caption.png": lambda s: box(s.page(entrance=8), (30, 0, 48, s.height), "black"),
    "title block.png": lambda s: box(
        s.frame(s.page()), (5, s.height - 40, s.width - 6, s.height - 6), outline="black"
    ),
    "light walls, dark frame.png": lambda s: s.frame(s.page((190, 190, 190))),
    "faint walls, dark title.png": lambda s: titled(s.page((240, 240, 240))),
    "pastel rooms.png": lambda s: s.tinted((250, 220, 200)),
    "grey rooms.png": lambda s: s.tinted((215, 215, 215)),
    "strong rooms.png": lambda s: s.tinted((60, 140, 220)),
    "graph paper.png": lambda s: s.gridded(215),
    "scan.jpg": lambda s: noisy(s.page()),
    "red walls.jpg": lambda s: s.page((220, 30, 30)),
    "light walls.jpg": lambda s: s.page((170, 170, 170)),
    "black floor on white.png": lambda s: s.page(WHITE, WHITE, BLACK),
    "survey.jpg": lambda s: s.page(paper=(205,) * 3, floor=(254,) * 3, entrance=8),
    "survey.png": lambda s: s.page(paper=(205,) * 3, floor=WHITE, entrance=8),
    "survey on mid grey.png": lambda s: s.page(paper=(128,) * 3, floor=WHITE, entrance=8),
    "four times the size.png": lambda s: s.page().resize((4 * s.width, 4 * s.height), 0),
}
