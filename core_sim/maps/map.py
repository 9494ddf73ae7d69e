"""A true map and its start."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from core_sim.arrays import Bools, Bytes
from core_sim.errors import InputError
from core_sim.kernels.grid import FREE, OCCUPIED, Grid
from core_sim.kernels.paths import Paths


@dataclass(frozen=True, eq=False)
class Map:
    name: str
    free: Bools  # [row, column]
    start: tuple[int, int]  # (column, row)
    path: Path | None = None  # the dataset PNG that reads as this map, if there is one

    def __post_init__(self) -> None:
        (column, row), (height, width) = self.start, self.free.shape
        if not (0 <= column < width and 0 <= row < height and self.free[row, column]):
            raise InputError(f"{self.name}: the start {self.start} is not a free cell")

    @property
    def cells(self) -> Bytes:
        return np.where(self.free, np.uint8(FREE), np.uint8(OCCUPIED))

    @cached_property
    def reachable_cells(self) -> int:
        return Paths(Grid(self.cells), self.start).reached_cells()
