from core_sim.arrays import Bytes, Floats
from core_sim.graph import Graph
from core_sim.knowledge import Knowledge
from core_sim.settings import Settings

CANDIDATE_COLUMNS: tuple[str, ...]
CANDIDATE_FEATURES: int

def candidate_features(
    knowledge: Knowledge, graph: Graph, settings: Settings
) -> tuple[Floats, Bytes]: ...
