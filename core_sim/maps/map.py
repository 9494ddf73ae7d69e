"""A true map and its start."""

import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from core_sim.arrays import Bools, Bytes
from core_sim.errors import InputError
from core_sim.kernels.grid import FREE, MAX_SIDE, OCCUPIED, Grid
from core_sim.kernels.planning.paths import Paths
from core_sim.parameters import parameters

TIERS = ("easy", "medium", "hard")
SPLITS = ("train", "val", "test")
DATASET_CELL = 0.4  # metres; generated maps and the collection are in these cells too


@dataclass(frozen=True, slots=True)
class Map:
    """Compressed to a few hundred bytes, so that thousands are cheap to hold and to send."""

    name: str
    shape: tuple[int, int]  # rows, columns
    packed: bytes
    start: tuple[int, int]  # column, row
    reachable_cells: int
    density: float  # the share of obstacles in the bounding box of the reachable cells
    path: Path | None = None  # a dataset PNG that reads as this map, if there is one

    @classmethod
    def of(cls, name: str, free: Bools, start: tuple[int, int], path: Path | None = None) -> "Map":
        """From `free[row, column]`."""
        (height, width), (column, row) = free.shape, start
        if max(height, width) > MAX_SIDE:
            raise InputError(f"{name}: {width}x{height} cells; the limit is {MAX_SIDE} a side")
        if not (0 <= column < width and 0 <= row < height and free[row, column]):
            raise InputError(f"{name}: the start {start} is not a free cell")
        reachable = cropped(Paths(Grid(_cells(free)), start).reached())
        count = np.count_nonzero(reachable)
        start = int(column), int(row)
        return cls(
            name, (height, width), pack(free), start, int(count), 1 - count / reachable.size, path
        )

    @property
    def free(self) -> Bools:
        return unpack(self.packed, self.shape)

    @property
    def cells(self) -> Bytes:
        return _cells(self.free)

    @property
    def reachable(self) -> Bools:
        return Paths(Grid(self.cells), self.start).reached()

    def tier(self, cell_size: float) -> str:
        tier = parameters()["grade"](self.reachable_cells * cell_size**2, self.density)
        if tier not in TIERS:
            raise InputError(f"grade in parameter.py must return one of {TIERS}, not {tier!r}")
        return tier

    def turned(self, symmetry: int) -> "Map":
        """One of the map's 8 flips and rotations."""
        marker = np.zeros(self.shape, bool)
        marker[self.start[::-1]] = True
        free, marker = oriented(self.free, symmetry), oriented(marker, symmetry)
        row, column = divmod(int(marker.argmax()), free.shape[1])
        return replace(self, shape=free.shape, packed=pack(free), start=(column, row), path=None)


def pack(free: Bools) -> bytes:
    return zlib.compress(np.packbits(free, axis=1).tobytes())


def unpack(packed: bytes, shape: tuple[int, int]) -> Bools:
    size = shape[0] * ((shape[1] + 7) // 8)
    rows = np.frombuffer(zlib.decompressobj().decompress(packed, size), np.uint8)
    return np.unpackbits(rows.reshape(shape[0], -1), axis=1, count=shape[1]).view(bool)


def oriented(grid: np.ndarray, symmetry: int) -> np.ndarray:
    """Symmetries 0 to 7, of the last two axes."""
    grid = grid.swapaxes(-1, -2) if symmetry & 4 else grid
    return grid[..., :: -1 if symmetry & 2 else 1, :: -1 if symmetry & 1 else 1]


def cropped(free: Bools) -> Bools:
    rows, columns = np.flatnonzero(free.any(1)), np.flatnonzero(free.any(0))
    return free[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]


def border(grid: np.ndarray) -> np.ndarray:
    return np.concatenate([grid[0], grid[-1], grid[:, 0], grid[:, -1]])


def nearest_cell(free: Bools, cell: tuple[float, float]) -> tuple[int, int]:
    """The column and row of the free cell nearest a column and row."""
    rows, columns = np.nonzero(free)
    nearest = np.hypot(columns - cell[0], rows - cell[1]).argmin()
    return int(columns[nearest]), int(rows[nearest])


def largest_region(free: Bools) -> Bools:
    from scipy import ndimage  # slow to import, and dataset maps never need it

    regions, _ = ndimage.label(free)
    return regions == 1 + np.bincount(regions.ravel())[1:].argmax()


def roomiest(free: Bools, square: bool = False) -> tuple[int, int]:
    """The column and row of the middle of the largest free disk, or square."""
    from scipy import ndimage

    padded = np.pad(free, 1)
    clearance = (
        ndimage.distance_transform_cdt(padded) if square else ndimage.distance_transform_edt(padded)
    )[1:-1, 1:-1]
    row, column = divmod(int(clearance.argmax()), free.shape[1])
    return column, row


def _cells(free: Bools) -> Bytes:
    return np.asarray(free, bool).view(np.uint8) * np.uint8(FREE - OCCUPIED) + np.uint8(OCCUPIED)
