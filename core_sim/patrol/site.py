"""Where a patrol takes place. Positions are metres from the charger, x east and y south."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core_sim.arrays import Bools, Floats
from core_sim.errors import InputError
from core_sim.kernels.grid import FREE, OCCUPIED, Grid
from core_sim.kernels.planning.paths import Paths
from core_sim.maps import Map
from core_sim.maps.map import cropped
from core_sim.patrol.settings import PatrolSettings

CHARGER = 0  # the first place; the watch points follow
LETTERS = "ABCDEFGHIJKLMNÑOPQRSTUVWXYZ"  # as in AIDrone's tables
METRES_PER_DEGREE = 111_320.0  # of latitude
LEAST_ORBIT = 1.0  # metres of radius; PX4 flies no smaller one
RASTER_LATITUDE = 47.4  # AIDrone's raster is in degrees; PX4's simulator starts here


class Airspace:
    """The cells that lie wholly `clearance` from every wall, and can be reached from the start."""

    def __init__(self, site: Map, cell_size: float, clearance: float) -> None:
        from scipy import ndimage

        # Walls grown by a cell: distances between centres are then those between the cells' edges.
        apart = ndimage.minimum_filter(site.free, 3, mode="constant")
        gaps = cell_size * ndimage.distance_transform_edt(apart)
        clear = site.free & (gaps >= clearance - 1e-9)
        self.orbit_room = gaps + cell_size / 2 - clearance  # the widest orbit about each centre
        if not clear[site.start[::-1]]:
            raise InputError(
                f"{site.name}: the start, where the charger is, is nearer to a wall than "
                f"PATROL_CLEARANCE, {clearance:g} m"
            )
        self.start, self.cell_size = site.start, cell_size
        self.grid = Grid(np.where(clear, FREE, OCCUPIED).astype(np.uint8), site.start, cell_size)
        self.cells = Paths(self.grid, (0, 0)).reached()

    def routes(self, position: Sequence[float], places: Floats) -> list[Floats] | None:
        column, row = np.floor(np.divide(position, self.cell_size) + self.start + 0.5).astype(int)
        inside = 0 <= row < self.cells.shape[0] and 0 <= column < self.cells.shape[1]
        if not (inside and self.cells[row, column]):
            return None
        return Paths(self.grid, position).routes(places)[0]


@dataclass(frozen=True, eq=False)
class Site:
    places: Floats  # (1 + points, 2)
    routes: list[list[Floats]]  # [from][to]: the corners of the flight, both ends included
    fuel: Bools  # [row, column]: the cells that can burn
    corner: Floats  # of cell (0, 0), at its north-west
    cell_size: Floats  # width, height
    walls: Bools | None = None  # of a map, in its own cells, over the same area as `fuel`
    airspace: "Airspace | None" = None  # of a map
    orbit_radii: Sequence[float] = ()  # on a map, at each place

    def routes_from(self, position: Sequence[float]) -> list[Floats] | None:
        """To each place; None if there is no way from that position."""
        if self.airspace is None:
            return [np.array([position, place]) for place in self.places]
        return self.airspace.routes(position, self.places)

    @cached_property
    def names(self) -> list[str]:
        rounds = (divmod(k, len(LETTERS)) for k in range(len(self.places) - 1))
        return ["PC", *(LETTERS[letter] * (1 + times) for times, letter in rounds)]

    @cached_property
    def lengths(self) -> list[list[float]]:
        """[from][to], in metres."""
        return [[sum(map(math.dist, r[:-1], r[1:])) for r in row] for row in self.routes]

    @cached_property
    def cells(self) -> list[tuple[int, int]]:
        """The row and column under each place. The charger may lie outside the fire's grid."""
        return [(int(y), int(x)) for x, y in (self.places - self.corner) // self.cell_size]

    @cached_property
    def layout(self) -> list[list[float]]:
        """The places to a decimetre: what a stored policy was learned for."""
        return self.places.round(1).tolist()


def raster_site(points: int) -> Site:
    """AIDrone's square raster west of the charger, with straight flights."""
    side = math.ceil(math.sqrt(3 * points))
    cells = [
        (column, row)
        for row, column in np.ndindex(side, side)
        if (row * side + column) % 3 == 2 * (row % 2)
    ]
    metres = METRES_PER_DEGREE * np.array([math.cos(math.radians(RASTER_LATITUDE)), 1])
    first, spacing = metres * (-0.001, 0.0001), metres * 0.0005 / 3
    places = np.vstack([(0, 0), first + spacing * cells[:points]])
    routes = [[np.array([a, b]) for b in places] for a in places]
    return Site(places, routes, np.ones((side, side), bool), first - spacing / 2, spacing)


def map_site(site: Map, cell_size: float, settings: PatrolSettings) -> Site:
    """The charger is at the map's start. Each point is as far as can be from the earlier places."""
    from scipy import ndimage

    grid = Grid(site.cells, site.start, cell_size)
    reachable = Paths(grid, (0, 0)).reached()
    spots = (np.argwhere(reachable)[:, ::-1] - site.start) * cell_size
    clearance = cell_size * ndimage.distance_transform_edt(np.pad(reachable, 1))[1:-1, 1:-1]
    room = min(settings.PATROL_ORBIT_RADIUS + cell_size, np.median(clearance[reachable]))
    airspace = Airspace(site, cell_size, settings.PATROL_CLEARANCE)
    usable = airspace.cells & (clearance >= room)
    if settings.PATROL_CLEARANCE:  # with none, it is for the simulator's points alone
        usable &= airspace.orbit_room >= min(LEAST_ORBIT, settings.PATROL_ORBIT_RADIUS)
    candidates = spots[usable[reachable]]

    chosen, gaps = [np.zeros(2)], Paths(grid, (0, 0)).lengths(candidates)
    for _ in range(settings.PATROL_POINTS):
        if gaps.max(initial=0) < cell_size / 2:
            raise InputError(
                f"{site.name}: room for only {len(chosen) - 1} PATROL_POINTS, "
                f"with their orbits and a PATROL_CLEARANCE of {settings.PATROL_CLEARANCE:g} m"
            )
        chosen.append(candidates[gaps.argmax()])
        gaps = np.minimum(gaps, Paths(grid, chosen[-1]).lengths(candidates))
    places = np.array(chosen)

    corner, fire_cell = spots.min(0) - cell_size / 2, np.full(2, settings.PATROL_FIRE_CELL)
    columns, rows = ((spots - corner) // fire_cell).astype(int).T
    fuel = np.zeros((rows.max() + 1, columns.max() + 1), bool)
    fuel[rows, columns] = True
    routes = [Paths(airspace.grid, place).routes(places)[0] for place in places]
    columns, rows = np.rint(places / cell_size + site.start).astype(int).T
    radii = np.minimum(airspace.orbit_room[rows, columns], settings.PATROL_ORBIT_RADIUS).tolist()
    walls = ~cropped(reachable)
    spare = np.rint(fire_cell * fuel.shape / cell_size).astype(int) - walls.shape
    walls = np.pad(walls, [(0, max(cells, 0)) for cells in spare], constant_values=True)
    return Site(places, routes, fuel, corner, fire_cell, walls, airspace, radii)
