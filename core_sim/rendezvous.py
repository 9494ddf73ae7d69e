"""IR2's rendezvous value: how much a node leads towards a teammate that lacks this drone's map."""

import numpy as np

from core_sim.arrays import Floats
from core_sim.kernels.paths import Paths
from core_sim.kernels.sight import worth_along
from core_sim.knowledge import Knowledge
from core_sim.settings import Settings


def rendezvous_values(
    knowledge: Knowledge, nodes: Floats, paths: Paths, settings: Settings
) -> Floats:
    """Per node, the greatest worth of a nearby point on the route to any such teammate."""
    values = np.zeros(len(nodes))
    surplus = knowledge.surplus()
    wanting = surplus > settings.SURPLUS_LEAST_AREA
    if not wanting.any():
        return values
    places = knowledge.teammates["position"]
    wanting &= np.isfinite(paths.lengths(places))
    scale = settings.SENSOR_RANGE
    spacing, reach = settings.RENDEZVOUS_SPACING * scale, settings.RENDEZVOUS_REACH * scale
    for route, area in zip(
        paths.routes(places[wanting])[0], surplus[wanting].tolist(), strict=True
    ):
        fade = worth_along(knowledge.belief, nodes, route[::-1], spacing, reach)
        worth = min(area / settings.SURPLUS_AREA, 1) * fade + settings.RENDEZVOUS_BASE
        np.maximum(values, worth, out=values, where=fade >= 0)
    values[np.hypot(*(nodes - knowledge.position).T) <= settings.RENDEZVOUS_NEAR * scale] = 0
    return values
