import numpy as np

from core_sim.arrays import Floats, Ints, Records
from core_sim.kernels.belief import Belief

REPORT: np.dtype[np.void]

def surpluses(own: Belief, teammates: Records, time: float) -> list[float]: ...

class Comms:
    beliefs: tuple[Belief, ...]
    reports: Records
    groups: Ints
    bytes_sent: int
    linked_seconds: int
    def has_failed(self, drone: int) -> bool: ...
    def own_reports(self) -> Records: ...
    def found_by(self, drone: int) -> int: ...
    def note_visits(self, drone: int, track: list[list[float]]) -> None: ...
    def known_to(self, drone: int) -> tuple[Floats, float, Records, Floats]: ...
