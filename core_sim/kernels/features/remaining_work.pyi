from numpy.typing import ArrayLike

from core_sim.kernels.grid import Grid

WORK_FEATURES: int

class RemainingWork:
    def __init__(self, truth: Grid) -> None: ...
    def measure(
        self, team: Grid, goals: ArrayLike, delays: ArrayLike, allowance: float
    ) -> list[float]: ...
