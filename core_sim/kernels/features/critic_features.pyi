from core_sim.arrays import Floats, Ints, Records
from core_sim.kernels.belief import Belief

PRIVILEGED_FEATURES: int
TEAMMATE_FEATURES: int
LARGE_AREA: int
SMALL_AREA: int

def unheard_frontiers(
    team: Belief, offered: Floats, least_size: int
) -> tuple[list[int], Floats]: ...
def frontier_features(behind: Floats, offered: int, own_nodes: int, extra_nodes: int) -> Floats: ...
def teammate_features(
    truly: Records, arrivals: list[float], drone: int, groups: Ints, heard: int, spare: int
) -> tuple[Floats, Ints, Floats]: ...
