from core_sim.arrays import Bytes

FREE: int
OCCUPIED: int
UNKNOWN: int
MAX_SIDE: int

class Grid:
    width: int
    height: int
    free_cells: int
    cell_size: float
    def __init__(
        self, cells: Bytes, origin: tuple[float, float] = ..., cell_size: float = ...
    ) -> None: ...
    @property
    def array(self) -> Bytes: ...
