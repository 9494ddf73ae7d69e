from numpy.typing import ArrayLike

from .grid import Grid

WORKLOAD_FEATURES: int

class Workload:
    def __init__(self, truth: Grid) -> None: ...
    def measure(
        self, team: Grid, goals: ArrayLike, delays: ArrayLike, allowance: float
    ) -> list[float]: ...
