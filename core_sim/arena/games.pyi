from collections.abc import Sequence
from enum import IntEnum

from core_sim.arena.settings import ArenaSettings
from core_sim.arrays import Floats, Ints, Records

STEP_SECONDS: float
LIMITS: dict[str, int]

class Outcome(IntEnum):
    PLAYING = 0
    BLUE_WINS = 1
    RED_WINS = 2
    BOTH_LOSE = 3
    TIME_UP = 4

class Games:
    def __init__(self, seeds: Sequence[int] | Ints, settings: ArenaSettings) -> None: ...
    @property
    def state(self) -> Records: ...
    def step(self, blue: Ints, red: Ints) -> Floats: ...
    def restart_finished(self) -> None: ...
    def observe(self) -> Floats: ...
