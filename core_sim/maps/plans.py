"""Reading a drawing or a map_server file: one building, or a refusal that says what is unclear."""

import math
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from core_sim.arrays import Bools
from core_sim.errors import InputError
from core_sim.maps import tones
from core_sim.maps.cells import to_cells
from core_sim.maps.description import Description
from core_sim.maps.floor import (
    TOLERANCE,
    Floor,
    Hints,
    UnclearError,
    find_floor,
)
from core_sim.maps.images import DATASET_PIXEL, grey_of
from core_sim.maps.map import DATASET_CELL, border, nearest_cell, roomiest
from core_sim.maps.shapes import grown, opened, perimeter, sides

Point = tuple[float, float]  # x and y in pixels, from the picture's top left corner

THICK_WALL = 4  # cells
WALL_SHARE = 0.2  # of a floor's area, at most
SCALE = "resolution: its metres a pixel"
POLARITY = "negate: 0 if light is floor, or negate: 1 if dark is"


@dataclass(frozen=True)
class Plan:
    free: Bools  # the picture's pixels, with `shift` more to the left and above
    shift: tuple[int, int]
    pixel: float
    cells: Bools  # every free one, on the floor or not
    floor: Floor
    version: tones.Version

    def cell_at(self, point: Point) -> tuple[int, int]:
        return _cell_at(point, self.shift, self.pixel)

    def holds(self, point: Point) -> bool:
        (column, row), (height, width) = self.cell_at(point), self.floor.cells.shape
        return 0 <= column < width and 0 <= row < height and bool(self.floor.cells[row, column])

    def floor_pixels(self) -> Bools:
        """The floor at the picture's own grain, up to its walls."""
        ratio = DATASET_CELL / self.pixel
        rows, columns = (
            ((np.arange(pixels) + 1 - 1e-5) / ratio).astype(int).clip(0, cells - 1)
            for pixels, cells in zip(self.free.shape, self.floor.cells.shape, strict=True)
        )
        seeds = self.floor.cells[np.ix_(rows, columns)] & self.free
        return ndimage.binary_dilation(seeds, iterations=2 * int(ratio) + 1, mask=self.free)


def read_plan(
    image: Image.Image, about: Description | None
) -> tuple[Plan, tuple[int, int], list[str]]:
    """The plan, its start cell, and what the user should know of them."""
    pixel = about.resolution if about else DATASET_PIXEL
    surveyed = tones.looks_surveyed(grey_of(image))
    if surveyed and not about:
        raise UnclearError("a ROS map with no scale: give its YAML file, if it has one", SCALE)
    markers: list[Point] = []
    if about and (about.has_thresholds or surveyed):
        free = about.free_pixels(image)
        no_paper = bool(border(free).mean() <= 0.5)
        hints = Hints(bounded=no_paper, surveyed=no_paper, may_be_open=True)
        plan = _plan(tones.Version(free), about, pixel, hints)
    else:
        marked, markers = tones.markers(image)
        plan = _only_building(image, marked, about, pixel)

    notes = []
    if (share := plan.floor.sealed / (plan.floor.sealed + plan.floor.size)) >= 0.005:
        notes.append(f"sealed space: {share:.1%} of the free cells cannot be reached")
    if about and about.start:
        return plan, nearest_cell(plan.floor.cells, plan.cell_at(about.start)), notes
    inside = [marker for marker in markers if plan.holds(marker)]
    if len(inside) == 1:
        x, y = inside[0]
        return plan, nearest_cell(plan.floor.cells, plan.cell_at((x - 0.5, y - 0.5))), notes
    found = f"{len(inside)} on the floor" if markers else "none drawn"
    if about and plan.holds(origin := about.origin_pixel(image.height)):
        return plan, plan.cell_at(origin), ["no start marker: starting at the origin", *notes]
    note = f"no start marker: {found}, so starting where there is most room"
    return plan, roomiest(plan.floor.cells, square=True), [note, *notes]


def _only_building(
    image: Image.Image, marked: Bools, about: Description | None, pixel: float
) -> Plan:
    """The one reading of a drawing's tones that shows rooms; with none, the usual reading."""
    negate = about.negate if about else None
    outcomes: list[Plan | InputError] = []
    for version in tones.versions(image, marked, pixel, negate):
        try:
            hints = Hints(may_be_open=bool(marked.any()) or np.ptp(grey_of(image)) == 0)
            plan = _plan(version, about, pixel, hints, _shift(version.free, pixel))
            # Again, if a frame or a title has drawn the cells away from the building's walls.
            floor = plan.floor_pixels()[plan.shift[1] :, plan.shift[0] :]
            if (shift := _shift(floor, pixel)) != plan.shift:
                plan = _plan(version, about, pixel, hints, shift)
            if negate is None:
                _refuse_odd_walls(plan, scale_is_known=about is not None)
            outcomes.append(plan)
        except InputError as error:
            outcomes.append(error)
    plans = [outcome for outcome in outcomes if isinstance(outcome, Plan)]
    buildings = [plan for plan in plans if plan.floor.has_rooms]
    if not buildings and isinstance(outcomes[0], InputError):
        raise outcomes[0]
    first, *others = buildings or plans
    others += [  # with more floor than pale partitions would take, it counts even with no rooms
        plan
        for plan in plans
        if plan.version.negated == first.version.negated
        and plan.floor.size > (1 + WALL_SHARE) * first.floor.size
    ]
    for other in others:
        if other.version.negated != first.version.negated:
            raise UnclearError("either its light or its dark parts could be the floor", POLARITY)
        if abs(other.floor.size - first.floor.size) > TOLERANCE * first.floor.size:
            areas = [f"{p.floor.size * DATASET_CELL**2:,.0f} m²" for p in (first, other)]
            raise UnclearError(
                f"its grey or coloured parts could be wall ({areas[0]}) or floor ({areas[1]})",
                ("negate: 1 and " if first.version.negated else "")
                + f"free_thresh: {first.version.free_thresh:.2f} for wall or "
                f"{other.version.free_thresh:.2f} for floor",
            )
    return first


def _plan(
    version: tones.Version,
    about: Description | None,
    pixel: float,
    hints: Hints,
    shift: tuple[int, int] = (0, 0),
) -> Plan:
    free = version.free
    if about and about.outline:
        free, hints = free & _within(about, free.shape), replace(hints, bounded=True)
    free = np.pad(free, ((shift[1], 0), (shift[0], 0)), "edge")
    cells = to_cells(free, pixel, DATASET_CELL)
    if about and about.start:
        (x, y), (height, width) = about.start, version.free.shape
        if not (x < width and y < height and free[int(y) + shift[1], int(x) + shift[0]]):
            raise InputError(f"start: pixel ({x:g}, {y:g}) is in a wall, or beyond the outline")
        if cells.any():
            hints = replace(hints, start=_free_cell_near(cells, free, about.start, shift, pixel))
    return Plan(free, shift, pixel, cells, find_floor(cells, hints), version)


def _free_cell_near(
    cells: Bools, free: Bools, point: Point, shift: tuple[int, int], pixel: float
) -> tuple[int, int]:
    """The nearest on the point's own side of any wall."""
    regions, _ = ndimage.label(free)
    rows, columns = (
        ((np.arange(count) + 0.5) * DATASET_CELL / pixel).astype(int).clip(0, pixels - 1)
        for count, pixels in zip(cells.shape, free.shape, strict=True)
    )
    own = regions[int(point[1]) + shift[1], int(point[0]) + shift[0]]
    same_side = cells & (regions[np.ix_(rows, columns)] == own)
    if not same_side.any():
        raise InputError(f"start: there is no room for a drone at ({point[0]:g}, {point[1]:g})")
    return nearest_cell(same_side, _cell_at(point, shift, pixel))


def _cell_at(point: Point, shift: tuple[int, int], pixel: float) -> tuple[int, int]:
    column, row = (
        math.floor((at + by) * pixel / DATASET_CELL) for at, by in zip(point, shift, strict=True)
    )
    return column, row


def _within(about: Description, shape: tuple[int, ...]) -> Bools:
    if not isinstance(about.outline, list):
        return np.ones(shape, bool)
    mask = Image.new("1", (shape[1], shape[0]))
    ImageDraw.Draw(mask).polygon(about.outline, 1)
    return np.asarray(mask)


def _shift(free: Bools, pixel: float) -> tuple[int, int]:
    """The pixels to add to the left and above, so that cells end where most walls do.

    The area then does not depend on where the building lies on the page.
    """
    ratio, best = DATASET_CELL / pixel, []
    shifts = np.arange(min(math.ceil(ratio - 1e-6), 64))[:, None]
    for axis in (1, 0):
        faces = np.count_nonzero(np.diff(free, axis=axis), axis=1 - axis)
        is_edge = (1e-6 - np.arange(1, len(faces) + 1) - shifts) % ratio < 1 - 1e-3
        best.append(int((is_edge @ faces).argmax()))
    return best[0], best[1]


def _refuse_odd_walls(plan: Plan, scale_is_known: bool) -> None:
    """A floor is broader than its walls. If not, its tones or its scale are other than supposed."""
    floor = plan.floor.cells
    if not plan.floor.on_paper:
        gaps = (sides(floor) == 4) & ~floor
        is_lines = gaps.sum() > 2 * floor.sum() and _breadth(floor) < 0.3 * _breadth(gaps)
        light = np.count_nonzero(plan.free) * (plan.pixel / DATASET_CELL) ** 2
        is_detail = plan.free.mean() < 0.5 and not plan.floor.has_rooms and floor.sum() < light / 3
        if is_lines or is_detail:
            raise UnclearError("its light parts look like lines, not like a floor", POLARITY)
        return
    pieces, _ = ndimage.label(~plan.cells, np.ones((3, 3)))
    faces = grown(floor, 1) & (pieces > 0)
    walls = np.isin(pieces, np.unique(pieces[faces]))
    if walls.sum() > floor.sum():
        raise UnclearError("it shows more wall than floor", POLARITY)
    if not scale_is_known and opened(walls, THICK_WALL)[faces].mean() > 0.8:
        raise UnclearError(
            f"at {plan.pixel:g} m a pixel its walls would be {THICK_WALL * DATASET_CELL:g} m thick "
            "or more",
            SCALE,
        )


def _breadth(shape: Bools) -> float:
    return 2 * np.count_nonzero(shape) / perimeter(shape)
