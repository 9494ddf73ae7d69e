import numpy as np
from numpy.typing import ArrayLike

from core_sim.arrays import Records

from .grid import Grid

BEYOND: np.dtype[np.void]
CLOSE_UP: int
RAY_METRES: int

def beyond(grid: Grid, positions: ArrayLike) -> Records: ...
