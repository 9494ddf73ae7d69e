from numpy.typing import ArrayLike

from core_sim.arrays import Floats

SHORTEST_DECISION: int

class Flight:
    route: Floats
    start: float
    duration: float
    length: float
    heading: float
    def __init__(
        self,
        route: ArrayLike,
        start: float,
        first_heading: float,
        heading: float,
        speed: float,
        yaw_rate: float,
        look_ahead: bool = ...,
    ) -> None: ...
    def pose(self, time: float) -> tuple[float, float, float]: ...
    def track(self, until: float) -> list[list[float]]: ...
