from core_sim.arrays import Bools, Floats, Ints

from .grid import Grid
from .paths import Paths

def connect(grid: Grid, nodes: Floats, paths: Paths) -> tuple[Floats, Bools]: ...
def shortest_paths(nodes: Floats, edges: Bools, sources: Ints) -> Floats: ...
