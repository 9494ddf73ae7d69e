"""From a scan's points to solid voxels above its floor."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
import zlr_flight
from scipy import ndimage, sparse, spatial

from core_sim.arrays import Bools, Floats, Ints
from core_sim.settings import Settings
from ros_simulator.grid_map import Extent
from ros_simulator.mapper import SLAB, voxel_counts
from ros_simulator.options import Options, voxels_per_cell

# Metres.
BLOCK = 0.4  # points are grouped into blocks, which touch if they are two apart
WIDEST_SPACING, WIDEST_GAP = 0.26, 0.37  # of a wall's points; and the holes that are filled
RUG, STAIR = 0.15, 0.3  # what still counts as floor; and its greatest rise from cell to cell
FEWEST_POINTS = 10  # a group with fewer is a stray
FLOOR_SHARE = 0.3  # a floor has this many cells for each cell of wall, or more
UNEVEN_SHARE, UNEVEN_AREA = 0.02, 4  # of a floor, and in m², that may lie at another level


@dataclass(frozen=True)
class Solids:
    columns: Ints  # as `zlr_flight.World` has them, but with the rows against y
    extent: Extent  # in the cloud's own frame
    floor: float
    has_floor: Bools | None  # by cell; None if the cloud has no floor points
    notes: list[str]


def solids_of(points: Floats, options: Options, settings: Settings) -> Solids:
    """Raises ValueError, with the cause, for a cloud that could not be flown whole."""
    size, per_cell = settings.CELL_SIZE, voxels_per_cell(settings)
    side, is_kept = size / per_cell, _is_attached(points)
    if is_kept.sum() * 2 <= len(points):
        raise ValueError(f"too sparse: points must be at most {WIDEST_SPACING} m apart")
    notes = [] if is_kept.all() else [f"left out as strays: {(~is_kept).sum():,} of its points"]
    points = points[is_kept]
    if options.floor is not None:  # lower storeys
        points = points[points[:, 2] > options.floor - options.height]
        if not len(points):
            raise ValueError(f"no point is above floor={options.floor:g}")

    # Clouds are often sampled on the voxels' very faces, where rounding would open gaps.
    x, y = np.floor((points[:, :2] + size / 2) / side + 1e-2).T
    west, south, east, north = (
        int(end // per_cell) for end in (x.min(), y.min(), x.max(), y.max())
    )
    extent = Extent(west, -north, east - west + 1, north - south + 1, size)
    voxel_counts(extent, options, settings)
    at = ((north + 1) * per_cell - 1 - y).astype(int), (x - west * per_cell).astype(int)
    cells = at[0] // per_cell, at[1] // per_cell
    floor, has_floor = _floor(points[:, 2], cells, extent, options, notes)

    heights = points[:, 2] - floor
    _require_walls(points[np.abs(heights - options.height) < SLAB], floor, options)
    layers = np.floor(heights / side + 1e-2)
    is_solid = (heights > RUG) & (layers < zlr_flight.WORLD_LAYERS)
    columns = np.zeros(np.multiply(extent.shape, per_cell), np.uint64)
    bits = np.uint64(1) << layers[is_solid].astype(np.uint64)
    np.bitwise_or.at(columns, (at[0][is_solid], at[1][is_solid]), bits)
    return Solids(_filled(columns, WIDEST_GAP / side), extent, floor, has_floor, notes)


def _groups(count: int, pairs: Ints) -> Ints:
    graph = sparse.coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(count, count))
    return sparse.csgraph.connected_components(graph, directed=False)[1]


def _binned(points: Floats, side: float) -> tuple[Ints, Ints, Ints]:
    """The cubes that hold points, one point of each, and each point's cube."""
    cubes = np.floor((points - np.median(points[::97], 0)) / side).clip(-1e6, 1e6).astype(np.int64)
    keys = cubes @ [2**42, 2**21, 1]
    _, firsts, of_point = np.unique(keys, return_index=True, return_inverse=True)
    return cubes[firsts], firsts, of_point


def _is_attached(points: Floats) -> Bools:
    blocks, _, of_point = _binned(points, BLOCK)
    pairs = spatial.KDTree(blocks).query_pairs(2, p=np.inf, output_type="ndarray")
    groups = _groups(len(blocks), pairs)[of_point]
    return np.bincount(groups)[groups] >= FEWEST_POINTS


def _floor(
    z: Floats, cells: tuple[Ints, Ints], extent: Extent, options: Options, notes: list[str]
) -> tuple[float, Bools | None]:
    """The floor is where a cell's lowest point has nothing just above it."""
    ground, is_wall = np.full(extent.shape, np.inf), np.zeros(extent.shape, bool)
    np.minimum.at(ground, cells, z)
    above = z - ground[cells]
    np.logical_or.at(is_wall, cells, (above > 2 * STAIR) & (above < 5 * STAIR))
    is_open = np.isfinite(ground) & ~is_wall
    foot = float(np.median(ground[is_wall] if is_wall.any() else ground[is_open]))
    is_low = is_open & (ground < foot + options.height)  # and so no ceiling
    if is_low.sum() < FLOOR_SHARE * is_wall.sum():
        # RACER's and FUEL's worlds have no floor points, and reach from under z = 0.
        stands_on_zero = foot <= STAIR and z.max() >= options.height + 2 * SLAB
        return options.floor if options.floor is not None else 0 if stands_on_zero else foot, None

    levels = np.sort(ground[is_low])
    ends = np.searchsorted(levels, levels + RUG)
    commonest = (ends - np.arange(len(levels))).argmax()
    found = float(np.median(levels[commonest : ends[commonest]]))
    floor = found if options.floor is None else options.floor
    has_floor = _walkable(np.where(is_open, ground, np.nan), np.abs(ground - floor) <= RUG)
    off = (ground - floor)[has_floor]
    off = off[np.abs(off) > options.height - SLAB - 0.1]
    area = len(off) * extent.cell_size**2
    if area > UNEVEN_AREA and len(off) > UNEVEN_SHARE * has_floor.sum():
        fault = (
            f"{area:.0f} m² of its floor lie up to {np.abs(off).max():.1f} m off z = {floor:.2f}"
        )
        if options.floor is None:
            raise ValueError(
                f"{fault}, and a drone keeps one height. Level or crop the cloud, or give "
                f"floor={floor:.2f} to fly what can be reached at that level"
            )
        notes.append(fault)
    return floor, ndimage.binary_dilation(has_floor)


def _walkable(ground: Floats, seeds: Bools) -> Bools:
    """The cells that gentle steps join to the seeds: ramps and stairs, but no tables."""
    index = np.arange(ground.size).reshape(ground.shape)
    pairs = np.concatenate([np.stack([a[:-1], a[1:]], -1).reshape(-1, 2) for a in (index, index.T)])
    is_gentle = np.abs(np.diff(ground.ravel()[pairs]))[:, 0] <= STAIR
    groups = _groups(ground.size, pairs[is_gentle]).reshape(ground.shape)
    return np.isin(groups, groups[seeds & np.isfinite(ground)])


def _require_walls(points: Floats, floor: float, options: Options) -> None:
    """`points` are those at the height of flight."""
    if len(points) < 2:
        raise ValueError(f"no point is {options.height:g} m above its floor, at z = {floor:.2f}")
    points = points[_binned(points, 0.05)[1]]
    sample = points[:: len(points) // 5000 + 1]
    spacing = np.median(spatial.KDTree(points).query(sample, 2)[0][:, 1])
    if spacing > WIDEST_SPACING:
        raise ValueError(
            f"too sparse: its points are {spacing:.2f} m apart, so a camera would see through "
            f"the walls; the most is {WIDEST_SPACING} m"
        )


def _filled(columns: Ints, gap: float) -> Ints:
    """With the holes between a thinned wall's points filled. No wall gets longer by it."""
    reach = int(gap)
    solid = columns.copy()
    for up, down in itertools.product(range(1, reach + 1), repeat=2):
        if up + down <= reach + 1:
            solid |= (columns << np.uint64(up)) & (columns >> np.uint64(down))
    # A voxel filter leaves neighbours a little higher or lower.
    padded = np.pad(solid | solid << np.uint64(1) | solid >> np.uint64(1), reach)
    rows, files = np.nonzero(solid)
    own, exact = solid[rows, files], np.pad(solid, 1)
    beside = {
        (v, u): exact[rows + 1 + v, files + 1 + u]
        for v, u in itertools.product((-1, 0, 1), repeat=2)
    }
    for v, u in itertools.product(range(-reach, reach + 1), repeat=2):
        if (steps := max(abs(v), abs(u))) > 1 and (length := math.hypot(v, u)) <= gap:
            both = own & padded[rows + reach + v, files + reach + u]
            for (down, right), neighbours in beside.items():
                if down * v + right * u > 0.4 * length:  # the wall goes on that way as it is
                    both &= ~neighbours
            ends = np.flatnonzero(both)
            for step in range(1, steps):
                between = (
                    rows[ends] + round(v * step / steps),
                    files[ends] + round(u * step / steps),
                )
                solid[between] |= both[ends]
    return solid
