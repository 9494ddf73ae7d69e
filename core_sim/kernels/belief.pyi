from core_sim.arrays import Bytes, Floats, Ints

from .grid import Grid

class Belief(Grid):
    known_cells: int
    def __init__(
        self,
        cells: Bytes,
        origin: tuple[float, float] = ...,
        cell_size: float = ...,
        cluster_radius: float = ...,
    ) -> None: ...
    def update(self, cells: Bytes) -> None: ...
    def clusters(self) -> tuple[Floats, Floats, Ints]: ...
    def cluster_cells(self, index: int) -> Floats: ...
    def copy(self) -> Belief: ...
