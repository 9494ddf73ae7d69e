"""Which of a plan's free cells are the building's floor. Cells are DATASET_CELL a side."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from core_sim.arrays import Bools, Ints
from core_sim.errors import InputError
from core_sim.maps.map import DATASET_CELL, border, cropped
from core_sim.maps.shapes import filled, grown, parts_with, perimeter, sides

WIDEST_ENTRANCE = 6  # cells
SMALLEST_ROOM, SMALLEST_BUILDING = 25, 125  # cells
LEAST_SHARE = 2 / 3  # of all enclosed space, for the largest to be the floor
TOLERANCE = 0.05  # of the floor's area: a doubt about less is no reason to refuse
# The length of a space's outline over that of its bounding box. Partitions lengthen it.
PLAIN, ROOMS = 1.15, 1.5
MOST_PIECES = 20  # of wall that are looked at, the largest


class UnclearError(InputError):
    """The picture can be read in several ways. `remedy` is what its YAML file should say."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause)
        self.remedy = remedy


@dataclass(frozen=True)
class Hints:
    start: tuple[int, int] | None = None  # a free cell that the user named: column, row
    bounded: bool = False  # nothing in the picture is outside
    surveyed: bool = False  # a robot saw every free cell, so none is a drawing's by-product
    may_be_open: bool = False  # a field with obstacles, and no building


@dataclass(frozen=True)
class Floor:
    cells: Bools
    sealed: int  # enclosed cells that it does not reach
    has_rooms: bool
    on_paper: bool  # there is free space around the building

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.cells))


START = "start: [x, y], a pixel on the floor"
OUTLINE = "outline: [left, top, right, bottom] in pixels, or outline: page"


def find_floor(free: Bools, hints: Hints) -> Floor:
    """The one space that walls enclose. Raises UnclearError if there is none, or several."""
    if not free.any():
        raise InputError("all wall: no free cell")
    outside = np.zeros_like(free) if hints.bounded else _outside(free)
    shells, indoors = _shells(~free)
    if outside.any() and hints.may_be_open and np.count_nonzero(indoors) < SMALLEST_BUILDING:
        field = find_floor(free, Hints(hints.start, bounded=True))
        return Floor(field.cells, field.sealed, has_rooms=False, on_paper=False)

    spaces, count = ndimage.label(free & ~outside)
    sizes = np.bincount(spaces.ravel())
    sizes[0] = 0
    chosen = spaces[hints.start[::-1]] if hints.start else sizes.argmax()
    if count and not hints.start and (framed := _framed_building(free, spaces, sizes, hints)):
        return framed
    cells, size = (spaces == chosen) & free & ~outside, sizes[chosen]
    if not chosen or _is_open(cells, outside, shells, indoors):
        raise UnclearError(
            "its walls enclose no floor, or leave it open to the outside by more than "
            f"{WIDEST_ENTRANCE * DATASET_CELL:g} m",
            OUTLINE,
        )
    if not (hints.start or hints.surveyed):
        _refuse_rivals(spaces, sizes)
    on_paper = border(outside).mean() > 0.5
    return Floor(cells, int(sizes.sum() - size), _winding(cells) >= ROOMS, bool(on_paper))


def _outside(free: Bools) -> Bools:
    """What can be reached from beyond the picture by ways wider than an entrance."""
    side = WIDEST_ENTRANCE + 1
    wide, _ = ndimage.label(ndimage.minimum_filter(np.pad(free, side, constant_values=True), side))
    return ndimage.maximum_filter(wide == wide[0, 0], side)[side:-side, side:-side]


def _is_open(floor: Bools, outside: Bools, shells: Bools, indoors: Bools) -> bool:
    """Whether part of the building was taken for outside, or part of the outside for floor."""
    size, entrances = np.count_nonzero(floor), grown(floor, 1) & outside
    if np.count_nonzero(indoors & outside) > size / 3:
        return True
    if not entrances.any():
        return False
    around = sides(shells)
    lobbies = outside & (around >= 3)
    doubtful = parts_with(entrances & lobbies, lobbies) | (floor & (around < 2))
    return bool(np.count_nonzero(doubtful) > TOLERANCE / 2 * size)


def _framed_building(free: Bools, spaces: Ints, sizes: Ints, hints: Hints) -> Floor | None:
    """The building in a plain box, if that is what the space of the widest extent is."""
    widest = 1 + int(np.argmax([spaces[box].size for box in ndimage.find_objects(spaces)]))
    page = spaces == widest
    inside = filled(page)
    if _winding(inside) > PLAIN:
        return None
    held = np.count_nonzero(_shells(inside & ~free, most=1)[1])
    if held < max(SMALLEST_BUILDING, 0.02 * sizes[widest]):
        return None
    may_be_hall = widest == sizes.argmax()
    try:
        building = find_floor(free | ~inside, Hints())
        if (building.has_rooms or not may_be_hall) and not (building.cells & page).any():
            return building
    except UnclearError:
        pass
    if hints.bounded:
        return None
    raise UnclearError("the box around it may be a frame on the page or a hall's wall", OUTLINE)


def _refuse_rivals(spaces: Ints, sizes: Ints) -> None:
    boxes, (first, *others) = ndimage.find_objects(spaces), np.argsort(-sizes)[:MOST_PIECES]
    if sizes[first] < LEAST_SHARE * sizes.sum() or any(
        sizes[k] >= SMALLEST_BUILDING and _winding(spaces[boxes[k - 1]] == k) >= ROOMS
        for k in others
    ):
        raise UnclearError(
            f"its walls enclose separate spaces, the largest {sizes[first] / sizes.sum():.0%} of "
            "the whole; are there several plans, or doors drawn shut?",
            START,
        )


def _shells(walls: Bools, most: int = MOST_PIECES) -> tuple[Bools, Bools]:
    """The connected pieces of wall that surround some space, and the cells that they surround."""
    pieces, _ = ndimage.label(walls, np.ones((3, 3)))
    boxes = ndimage.find_objects(pieces)
    shells, indoors = np.zeros_like(walls), np.zeros_like(walls)
    for k in np.argsort([-pieces[box].size for box in boxes])[:most]:
        piece = pieces[boxes[k]] == k + 1
        surrounded = (sides(piece) == 4) & ~walls[boxes[k]]
        indoors[boxes[k]] |= surrounded
        shells[boxes[k]] |= piece & (np.count_nonzero(surrounded) >= SMALLEST_ROOM)
    return shells, indoors


def _winding(space: Bools) -> float:
    """1 for a rectangle or an L, at any angle; more with each wall that juts into the space."""
    shape = filled(cropped(space))
    return perimeter(shape) / (2 * sum(shape.shape))
