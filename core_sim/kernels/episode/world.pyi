from collections.abc import Callable
from typing import Any

from core_sim.arrays import Floats, Ints
from core_sim.kernels.belief import Belief
from core_sim.kernels.episode.comms import Comms
from core_sim.kernels.episode.flight import Flight
from core_sim.kernels.episode.radio import Radio
from core_sim.kernels.grid import Grid
from core_sim.kernels.sensor import Sensor

MAX_DRONES: int

class World:
    truth: Grid
    team: Belief
    comms: Comms
    time: float
    success: bool
    turning: float
    sensed_cells: int
    overlap_cells: int
    milestone: tuple[float, float] | None
    observer: Callable[[list[int]], None] | None
    def __init__(
        self,
        truth: Grid,
        launch: Belief,
        poses: Floats,
        sensor: Sensor,
        radio: Radio,
        rules: dict[str, Any],
        failures: list[float],
    ) -> None: ...
    @property
    def done(self) -> bool: ...
    def fly(
        self,
        drone: int,
        flight: Flight,
        goal: Floats,
        watch: Floats | None = ...,
        until: float = ...,
    ) -> None: ...
    def advance(self) -> int | None: ...
    def progress(self) -> Ints: ...
    def seconds_to_arrival(self) -> list[float]: ...
    def flown(self, drone: int) -> float: ...
    def copy(self) -> World: ...

def watched_seen(belief: Belief, cells: Floats | None, seconds: float, share: float) -> bool: ...
