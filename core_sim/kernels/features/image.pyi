from collections.abc import Sequence

from core_sim.arrays import Bytes
from core_sim.kernels.belief import Belief
from core_sim.kernels.grid import Grid

Frame = tuple[float, float, float]

UNKNOWN_PIXEL: int
FREE_PIXEL: int
OBSTACLE_PIXEL: int
FRONTIER_PIXEL: int

def crop_side(extent: int, scale: float, patch: int) -> int: ...
def belief_image(
    belief: Belief, scale: float, patch: int, sizes: Sequence[int]
) -> tuple[Bytes, Frame]: ...
def free_image(
    grid: Grid, framing: Grid, scale: float, patch: int, sizes: Sequence[int]
) -> tuple[Bytes, Frame]: ...
