from core_sim.arrays import Floats, Records
from core_sim.graph import Graph
from core_sim.kernels.belief import Belief
from core_sim.settings import Settings

NEAR: int
FAR: int
WORLD: int
FARTHEST: int
NODE_FEATURES: int
TRAVEL_FEATURES: int

def cells_in_view(settings: Settings, degrees: float) -> float: ...
def node_features(
    belief: Belief, nodes: Floats, x: float, y: float, settings: Settings
) -> Floats: ...
def travel_features(
    graph: Graph, teammates: Records, time: float, settings: Settings
) -> Floats: ...
