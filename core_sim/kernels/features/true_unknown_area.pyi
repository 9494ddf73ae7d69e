from core_sim.arrays import Floats
from core_sim.kernels.belief import Belief
from core_sim.kernels.grid import Grid

def true_unknown_area(
    truth: Grid, team: Belief, frontiers: list[tuple[Belief, list[int]]], reach: float
) -> Floats: ...
