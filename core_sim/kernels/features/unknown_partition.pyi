from numpy.typing import ArrayLike

from core_sim.kernels.grid import Grid

PITCH: int
MOST_POINTS: int

def shares(grid: Grid, positions: ArrayLike, width: float) -> list[dict[str, float]]: ...
