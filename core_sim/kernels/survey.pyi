from core_sim.arrays import Floats, Ints
from core_sim.settings import Settings

from .belief import Belief
from .paths import Paths

NO_CLUSTER: int

def survey(
    belief: Belief,
    paths: Paths,
    heading: float,
    set_aside: Floats,
    others: Floats | None,
    settings: Settings,
) -> (
    tuple[Floats, Ints, Ints, list[Floats], Floats, Floats, Floats, Floats, Floats, Floats] | None
): ...
