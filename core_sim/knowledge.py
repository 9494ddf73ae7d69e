"""All that one drone knows when it decides. Its graph and observation come from this alone."""

from dataclasses import dataclass, field

import numpy as np

from core_sim.arrays import Floats, Records
from core_sim.kernels.belief import Belief
from core_sim.kernels.episode.comms import REPORT, surpluses


def _no_places() -> Floats:
    return np.empty((0, 2))


@dataclass(slots=True)
class Knowledge:
    belief: Belief
    position: Floats  # (2,) world metres
    heading: float
    time: float = 0.0
    # The last REPORT heard of each teammate. It is linked now if that is as new as `time`.
    teammates: Records = field(default_factory=lambda: np.empty(0, REPORT))
    visited: Floats = field(default_factory=_no_places)  # (n, 2) places flown to, oldest first
    set_aside: Floats = field(default_factory=_no_places)  # (n, 2) nodes that revealed nothing

    def surpluses(self) -> Floats:
        """The m² that each teammate lacks of this map; 0 if it is linked or has been missed."""
        return np.array(surpluses(self.belief, self.teammates, self.time))
