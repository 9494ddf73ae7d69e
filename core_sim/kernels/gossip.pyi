import numpy as np

from core_sim.arrays import Ints, Records

from .belief import Belief

REPORT: np.dtype[np.void]

class Gossip:
    beliefs: tuple[Belief, ...]
    reports: Records
    groups: Ints
