from typing import Any

from numpy.typing import ArrayLike

from .grid import Grid

CLOSE_UP: int

def beyond(grid: Grid, position: ArrayLike) -> dict[str, Any]: ...
