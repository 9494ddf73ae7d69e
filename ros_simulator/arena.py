"""The true world of a mission: a 2D map or a plan with its walls raised, or a point cloud."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import zlr_flight
from scipy import ndimage

from core_sim.arrays import Bools, Floats, Ints
from core_sim.errors import InputError
from core_sim.launch import launch
from core_sim.maps import Map, description
from core_sim.maps.reading import read_map
from core_sim.maps.sources import find_maps
from core_sim.settings import Settings
from ros_simulator.cloud_file import read_points
from ros_simulator.cloud_map import solids_of
from ros_simulator.grid_map import Extent
from ros_simulator.mapper import slab, voxel_counts
from ros_simulator.messages import Pose
from ros_simulator.options import Options, vehicle_for, voxels_per_cell

LAUNCH_GAP = 0.78  # metres between two drones' margins
CRACK = 0.3  # metres; a narrower gap is part of a wall
NOOK_SHARE = 0.1  # of the floor, that may be too tight for the body and go ungraded
OUTDOOR_WEIGHT = 0.2  # of open space that reaches the cloud's edge, beside enclosed space


@dataclass(frozen=True)
class Arena:
    site: Map  # the slice at the flight height; its start is the world's origin
    extent: Extent
    world: zlr_flight.World
    graded: Bools  # the cells that are to be explored
    launch_cells: Bools
    notes: tuple[str, ...]  # what is left out
    origin: tuple[float, float, float] = (0, 0, 0)  # the start and the floor, in a cloud's frame

    @property
    def area(self) -> float:
        return int(self.graded.sum()) * self.extent.cell_size**2

    def summary(self) -> str:
        x, y, z = (round(metres, 2) + 0.0 for metres in self.origin)
        facts = f"floor at z = {z:g}, start at ({x:g}, {y:g}), graded on {self.area:.0f} m²"
        return "; ".join([f"{self.site.name}: {facts}", *self.notes])


def find_worlds(source: str, settings: Settings) -> Sequence[Map | Path]:
    """The maps that a source names, or its .pcd files."""
    path = Path(source)
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    clouds = [file for file in files if file.suffix.lower() == ".pcd" and file.name[0] != "."]
    return clouds or find_maps([source], settings)


def load_arena(options: Options, settings: Settings) -> Arena:
    return arena_of(find_worlds(options.map, settings)[0], options, settings)


def arena_of(world: Map | Path, options: Options, settings: Settings) -> Arena:
    if isinstance(world, Path):
        return from_points(str(world), read_points(world), options, settings)
    plan = plan_of(world)
    return from_plan(plan, options, settings) if plan else from_map(world, options, settings)


def plan_of(site: Map) -> Path | None:
    """The map_server file that a map was read from."""
    path = Path(site.name)
    if not path.is_file():
        return None
    if path.suffix.lower() in description.SUFFIXES:
        return path
    return description.descriptions_in(path.parent).get(path.resolve())


def from_map(site: Map, options: Options, settings: Settings) -> Arena:
    (height, width), (column, row) = site.shape, site.start
    extent = Extent(-column, -row, width, height, settings.CELL_SIZE)
    _require_fit(site.name, extent, options, settings)
    per_cell = voxels_per_cell(settings)
    columns = _raised(site.free, settings.CELL_SIZE / per_cell, options)
    columns = columns.repeat(per_cell, 0).repeat(per_cell, 1)
    return _Survey(site.name, columns, extent, options, settings).arena(site)


def from_plan(path: Path, options: Options, settings: Settings) -> Arena:
    """On voxels of the drone's own size, or of half that if the plan is finer."""
    size, per_cell = settings.CELL_SIZE, voxels_per_cell(settings)
    in_voxels = description.describe(path).resolution * per_cell / size
    is_low = options.wall_height <= zlr_flight.WORLD_LAYERS * size / per_cell / 2
    per_cell *= 2 if is_low and abs(in_voxels - round(in_voxels)) > 1e-6 else 1
    fine = read_map(path, size / per_cell).map
    assert fine
    free = np.pad(fine.free, [(0, -pixels % per_cell) for pixels in fine.shape])
    column, row, height, width = (pixels // per_cell for pixels in (*fine.start, *free.shape))
    extent = Extent(-column, -row, width, height, size)
    _require_fit(fine.name, extent, options, settings)
    survey = _Survey(fine.name, _raised(free, size / per_cell, options), extent, options, settings)
    return replace(survey.arena(survey.site()), origin=(0, 0, 0))


def from_points(name: str, points: Floats, options: Options, settings: Settings) -> Arena:
    """The origin is moved to the floor, at the nearest place inside with room for a drone."""
    try:
        solids = solids_of(points, options, settings)
    except (ValueError, InputError) as error:
        raise InputError(f"{name}: {error}") from None
    survey = _Survey(name, solids.columns, solids.extent, options, settings, solids.has_floor)
    arena = survey.arena(survey.site())
    origin = (*arena.origin[:2], solids.floor)
    return replace(arena, origin=origin, notes=(*solids.notes, *arena.notes))


def launch_poses(arena: Arena, options: Options, settings: Settings) -> list[Pose]:
    """Those of the 2D simulator for this seed, each moved to the nearest place with room."""
    site, gap = arena.site, 2 * (options.body_radius + options.margin) + LAUNCH_GAP
    places = (np.argwhere(arena.launch_cells)[:, ::-1] - site.start) * settings.CELL_SIZE
    poses = []
    for report in launch(site, settings, options.drones, options.seed).comms.own_reports():
        if not len(places):
            raise InputError(f"{site.name}: the start has no room for {options.drones} drones")
        place = places[np.hypot(*(places - report["position"]).T).argmin()]
        places = places[np.hypot(*(places - place).T) >= gap]
        poses.append(Pose.from_map(place, report["heading"], options.height))
    return poses


def _raised(free: Bools, side: float, options: Options) -> Ints:
    layers = min(round(options.wall_height / side), zlr_flight.WORLD_LAYERS)
    return np.where(free, np.uint64(0), np.uint64(2**layers - 1))


def _require_fit(name: str, extent: Extent, options: Options, settings: Settings) -> None:
    try:
        voxel_counts(extent, options, settings)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _any_in_blocks(image: Bools, block: int) -> Bools:
    height, width = np.array(image.shape) // block
    return image.reshape(height, block, width, block).any(1).any(-1)


class _Survey:
    """Where the body can go at the height of flight. `columns` has its rows against y."""

    def __init__(
        self,
        name: str,
        columns: Ints,
        extent: Extent,
        options: Options,
        settings: Settings,
        has_floor: Bools | None = None,
    ) -> None:
        self.name, self.columns, self.extent, self.has_floor = name, columns, extent, has_floor
        self.per_cell, size = voxels_per_cell(settings), extent.cell_size
        self.side = size * extent.width / columns.shape[1]
        low, high = (round(z / self.side) for z in slab(options.height))
        walls = (columns & np.uint64(2 ** min(high, zlr_flight.WORLD_LAYERS) - 2**low)) != 0
        walls = _any_in_blocks(walls, columns.shape[1] // (extent.width * self.per_cell))
        self.is_clear = ~_any_in_blocks(walls, self.per_cell)
        self.states = np.pad(walls, self.per_cell, constant_values=True) * np.int8(100)
        self.room, self.launch_room = vehicle_for(options, settings).room, options.launch_room
        self.free, self.regions = self._regions(self.room)
        self.is_roomy = self._roomy(walls)

    def site(self) -> Map:
        """Starts near the origin, unless that lies outside the main space or in a closet."""
        counted = self.is_clear if self.has_floor is None else self.is_clear & self.has_floor
        worth = np.bincount(self.regions.ravel(), counted.ravel() + 1e-6)
        rim = np.ones(self.extent.shape, bool)
        rim[1:-1, 1:-1] = False
        worth[np.unique(self.regions[rim & self.is_clear])] *= OUTDOOR_WEIGHT
        cells, worths = np.argwhere(self.is_roomy), worth[self.regions[self.is_roomy]]
        if not len(cells):
            raise InputError(f"{self.name}: no place is {self.launch_room:g} m from every wall")
        gaps = np.hypot(*(cells[:, ::-1] - self.extent.origin).T)
        row, column = cells[np.where(worths >= worths.max() / 2, gaps, np.inf).argmin()].tolist()
        return Map.of(self.name, self.free, (column, row))

    def arena(self, site: Map) -> Arena:
        size, cells = self.extent.cell_size, np.argwhere(self.is_roomy)
        # The body's own region is that of the launch place nearest to the start.
        _, cracks = self._regions(CRACK / 2)
        cells = cells[cracks[self.is_roomy] == cracks[site.start[::-1]]]
        if not len(cells):
            raise InputError(f"{self.name}: no place is {self.launch_room:g} m from every wall")
        home = tuple(cells[np.hypot(*(cells[:, ::-1] - site.start).T).argmin()])
        is_reached = self.regions == self.regions[home]
        swept = math.ceil(self.room / size)
        seeds = is_reached & self.is_clear
        graded = ndimage.binary_dilation(seeds, iterations=swept, mask=self.is_clear) & self.free

        floor = self.is_clear & self.free & (True if self.has_floor is None else self.has_floor)
        is_joined, notes = cracks == cracks[home], []
        nooks, sealed = floor & is_joined & ~graded, floor & ~is_joined & ~graded
        if (area := nooks.sum() * size**2) >= 1:
            is_much = nooks.sum() > NOOK_SHARE * (nooks | graded).sum()
            graded |= nooks & is_much
            notes.append(
                f"{area:.0f} m² lie behind openings under {2 * self.room:.2f} m, too narrow for "
                f"body_radius, and are {'graded all the same' if is_much else 'not graded'}"
            )
        if self.has_floor is not None and (area := sealed.sum() * size**2) >= 1:
            notes.append(f"{area:.0f} m² of floor are sealed off at this height, and not graded")

        column, row = site.start
        extent = replace(self.extent, left=-column, top=-row)
        origin = (column + self.extent.left) * size, -(row + self.extent.top) * size, 0
        world = zlr_flight.World(self.columns[::-1], extent.bounds[:2], self.side)
        return Arena(site, extent, world, graded, is_reached & self.is_roomy, tuple(notes), origin)

    def _regions(self, room: float) -> tuple[Bools, Ints]:
        """The free cells for a body that needs this clearance, and the regions that it can roam."""
        side = self.extent.cell_size / self.per_cell
        columns = zlr_flight.ColumnMap(self.states[::-1], side, self.per_cell, room)
        links = columns.links()[::-1][1:-1, 1:-1]
        graph = np.zeros(np.multiply(links.shape, 2), bool)
        graph[::2, ::2], graph[::2, 1::2], graph[1::2, ::2] = True, links & 1, links & 8
        return columns.grid()[::-1][1:-1, 1:-1] == 0, ndimage.label(graph)[0][::2, ::2]

    def _roomy(self, walls: Bools) -> Bools:
        """The cells whose centres have room for a launch."""
        per_cell, (height, width) = self.per_cell, self.extent.shape
        reach = self.launch_room * per_cell / self.extent.cell_size
        ring = math.ceil(reach)
        padded, is_near = np.pad(walls, ring, constant_values=True), ~self.free
        offsets = np.indices((per_cell + 2 * ring,) * 2).reshape(2, -1).T
        gaps = np.hypot(*(np.abs(offsets + 0.5 - ring - per_cell / 2) - 0.5).clip(0).T)
        for v, u in offsets[gaps < reach - 1e-6]:
            is_near |= padded[v::per_cell, u::per_cell][:height, :width]
        return ~is_near
