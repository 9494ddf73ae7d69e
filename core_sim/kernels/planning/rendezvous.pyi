from core_sim.arrays import Floats, Records
from core_sim.kernels.planning.paths import Paths
from core_sim.settings import Settings

def rendezvous_values(
    paths: Paths, nodes: Floats, teammates: Records, time: float, settings: Settings
) -> Floats: ...
