from core_sim.arrays import Floats, Ints

from .belief import Belief
from .grid import Grid

def hinterland(
    truth: Grid, team: Belief, frontiers: list[tuple[Belief, Ints]], reach: float
) -> Floats: ...
