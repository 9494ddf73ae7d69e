from core_sim.arrays import Floats
from core_sim.graph import Graph
from core_sim.knowledge import Knowledge
from core_sim.settings import Settings

EVEN_FEATURES: int
ODD_FEATURES: int

def outlook(knowledge: Knowledge, graph: Graph, settings: Settings) -> Floats: ...
