from core_sim.arrays import Floats, Records
from core_sim.settings import Settings

from .paths import Paths

def rendezvous_values(
    paths: Paths, nodes: Floats, teammates: Records, time: float, settings: Settings
) -> Floats: ...
