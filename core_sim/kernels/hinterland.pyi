from core_sim.arrays import Floats

from .belief import Belief
from .grid import Grid

def hinterland(
    truth: Grid, team: Belief, frontiers: list[tuple[Belief, list[int]]], reach: float
) -> Floats: ...
