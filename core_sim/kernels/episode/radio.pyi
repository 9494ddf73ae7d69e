from numpy.typing import ArrayLike

from core_sim.kernels.grid import Grid

class Radio:
    def reaches(self, truth: Grid, a: ArrayLike, b: ArrayLike) -> bool: ...

class RangeRadio(Radio):
    def __init__(self, reach: float) -> None: ...

class SignalRadio(Radio):
    def __init__(self, pixel: float, budget: float, wall_loss: float, fading: float) -> None: ...
