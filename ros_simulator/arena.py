"""The true world of a mission: a 2D map with its walls raised, or a point cloud."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import zlr_flight
from scipy import ndimage

from core_sim.arrays import Bools, Floats, Ints
from core_sim.errors import InputError
from core_sim.launch import launch
from core_sim.maps import Map
from core_sim.maps.sources import find_maps
from core_sim.settings import Settings
from ros_simulator.chart import Extent
from ros_simulator.cloud_file import read_points
from ros_simulator.mapper import slab, voxel_counts
from ros_simulator.messages import Pose
from ros_simulator.options import Options, voxels_per_cell

LAUNCH_ROOM, LAUNCH_GAP = 0.6, 1.5  # metres from a wall, and from another drone


@dataclass(frozen=True)
class Arena:
    site: Map  # the slice at the flight height; its start is the world's origin
    extent: Extent
    world: zlr_flight.World


def load_arena(options: Options, settings: Settings) -> Arena:
    path = Path(options.map)
    if path.suffix.lower() == ".pcd":
        return from_points(str(path), read_points(path), options, settings)
    return from_map(find_maps([options.map], settings)[0], options, settings)


def from_map(site: Map, options: Options, settings: Settings) -> Arena:
    (height, width), (column, row) = site.shape, site.start
    extent = Extent(-column, -row, width, height, settings.CELL_SIZE)
    layers = min(_layers(site.name, extent, options, settings), zlr_flight.WORLD_LAYERS)
    per_cell = voxels_per_cell(settings)
    walls = np.where(site.free, np.uint64(0), np.uint64(2**layers - 1))
    return _arena(site, extent, walls.repeat(per_cell, 0).repeat(per_cell, 1))


def from_points(name: str, points: Floats, options: Options, settings: Settings) -> Arena:
    """The floor is z = 0. The origin is moved to the nearest place with room for a drone."""
    size, per_cell = settings.CELL_SIZE, voxels_per_cell(settings)
    # Clouds are often sampled on the voxels' very faces, where rounding would open gaps.
    voxels = np.floor(np.add(points, (size / 2, size / 2, 0)) * (per_cell / size) + 1e-2)
    voxels = voxels[(voxels[:, 2] >= 0) & (voxels[:, 2] < zlr_flight.WORLD_LAYERS)]
    low, high = (round(z * per_cell / size) for z in slab(options.height))
    if not ((low <= voxels[:, 2]) & (voxels[:, 2] < high)).any():
        raise InputError(f"{name}: no point near the height of {options.height:g} m above z = 0")
    (west, south), (east, north) = (
        map(int, ends[:2] // per_cell) for ends in (voxels.min(0), voxels.max(0))
    )
    try:
        extent = Extent(west, -north, east - west + 1, north - south + 1, size)
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None
    _layers(name, extent, options, settings)

    x, y, z = voxels.astype(np.int64).T
    columns = np.zeros(np.multiply(extent.shape, per_cell), np.uint64)
    at = (north + 1) * per_cell - 1 - y, x - west * per_cell
    np.bitwise_or.at(columns, at, np.uint64(1) << z.astype(np.uint64))
    in_the_way = columns & np.uint64(2**high - 2**low)
    free = in_the_way.reshape(extent.height, per_cell, extent.width, per_cell).max((1, 3)) == 0
    roomy = np.argwhere(_roomy(free, size))
    if not len(roomy):
        raise InputError(f"{name}: no place is {LAUNCH_ROOM} m from every point")
    row, column = roomy[np.hypot(*(roomy - [north, -west]).T).argmin()].tolist()
    extent = Extent(-column, -row, extent.width, extent.height, size)
    return _arena(Map.of(name, free, (column, row)), extent, columns)


def launch_poses(arena: Arena, options: Options, settings: Settings) -> list[Pose]:
    """Those of the 2D simulator for this seed, each moved to the nearest place with room."""
    site, size = arena.site, settings.CELL_SIZE
    regions, _ = ndimage.label(_roomy(site.free, size))
    places = (np.argwhere(regions)[:, ::-1] - site.start) * size
    if len(places):  # keep to the open space around the start
        labels = regions[regions > 0]
        places = places[labels == labels[np.hypot(*places.T).argmin()]]
    poses = []
    for report in launch(site, settings, options.drones, options.seed).gossip.own_reports():
        if not len(places):
            raise InputError(f"{site.name}: the start has no room for {options.drones} drones")
        place = places[np.hypot(*(places - report["position"]).T).argmin()]
        places = places[np.hypot(*(places - place).T) >= LAUNCH_GAP]
        poses.append(Pose.from_map(place, report["heading"], options.height))
    return poses


def _roomy(free: Bools, cell_size: float) -> Bools:
    reach = math.ceil(LAUNCH_ROOM / cell_size - 0.5 - 1e-9)
    return ndimage.minimum_filter(free, 2 * reach + 1, mode="constant")


def _layers(name: str, extent: Extent, options: Options, settings: Settings) -> int:
    try:
        return voxel_counts(extent, options, settings)[2] - 1
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _arena(site: Map, extent: Extent, columns: Ints) -> Arena:
    """`columns` has its rows against y, as the map has."""
    side = extent.cell_size * extent.width / columns.shape[1]
    return Arena(site, extent, zlr_flight.World(columns[::-1], extent.bounds[:2], side))
