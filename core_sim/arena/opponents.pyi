from collections.abc import Callable

from core_sim.arena.games import Games
from core_sim.arrays import Ints

OPPONENTS: dict[str, Callable[[Games, int], Ints]]

def random(games: Games, team: int) -> Ints: ...
def script(games: Games, team: int) -> Ints: ...
