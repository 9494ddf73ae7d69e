"""From a drone's grid, and its teammates' maps, to the belief that training would have."""

import numpy as np
from scipy import ndimage

from core_sim.arrays import Bytes, Floats
from core_sim.kernels.grid import FREE, OCCUPIED, UNKNOWN, Grid
from core_sim.kernels.planning.paths import Paths
from ros_simulator.grid_map import Extent, GridMap

BLIND_SPOT = 2  # metres around a robot that its own map may leave unknown


def fenced(grid_map: GridMap, fence: Extent | None) -> GridMap:
    """A wall where free space meets the fence. So bounds that are not met change nothing."""
    if fence is None or fence | grid_map.extent == fence:
        return grid_map
    is_within = GridMap(np.full(fence.shape, FREE, np.uint8), fence).over(grid_map.extent) == FREE
    is_free = np.pad(is_within & (grid_map.cells == FREE), 1)
    is_met = is_free[:-2, 1:-1] | is_free[2:, 1:-1] | is_free[1:-1, :-2] | is_free[1:-1, 2:]
    outside = np.where(is_met | (grid_map.cells != UNKNOWN), np.uint8(OCCUPIED), np.uint8(UNKNOWN))
    return GridMap(np.where(is_within, grid_map.cells, outside), grid_map.extent)


def stand_on(grid_map: GridMap, position: Floats) -> tuple[Bytes, Floats]:
    """The cells with the robot on a free one that leads on, and its position there.

    Training's free space is all in one piece. A frontier that ran on into a sliver beyond reach
    would have its node there, and so never be offered. Hence what cannot be reached is unknown.
    """
    extent, cells = grid_map.extent, grid_map.cells
    if cells[extent.index(position)] != FREE:
        cells, position = _footing(grid_map, position)
    reached = Paths(Grid(cells, extent.origin, extent.cell_size), position).reached()
    return np.where(reached | (cells != FREE), cells, np.uint8(UNKNOWN)), position


def _footing(grid_map: GridMap, position: Floats) -> tuple[Bytes, Floats]:
    """A robot may be in its own blind spot, or share a cell with a wall."""
    size, cells = grid_map.extent.cell_size, grid_map.cells.copy()
    row, column = map(int, grid_map.extent.index(position))
    ring = round(BLIND_SPOT / size) + 2
    first_row, first_column = max(row - ring, 0), max(column - ring, 0)
    near = cells[first_row : row + ring + 1, first_column : column + ring + 1]
    rows, columns = np.indices(near.shape)
    left, top = first_column + grid_map.extent.left, first_row + grid_map.extent.top
    centres = np.stack([columns + left, rows + top], -1)
    metres = np.linalg.norm(centres * size - position, axis=-1)
    start = np.where(near == OCCUPIED, np.inf, metres).argmin()
    regions = ndimage.label(near != OCCUPIED)[0]
    is_joined = regions == regions.flat[start]
    gap = metres[is_joined & (near == FREE)].min(initial=np.inf)
    if gap > BLIND_SPOT:
        raise ValueError(f"it has no free cell within {BLIND_SPOT} m of the drone")
    if near.flat[start] == UNKNOWN:
        near[is_joined & (metres <= gap + size)] = FREE
    is_on_free = cells[row, column] == FREE
    return cells, position if is_on_free else centres.reshape(-1, 2)[start] * size
