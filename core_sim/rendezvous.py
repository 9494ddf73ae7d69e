"""IR2's rendezvous value: how much a node leads towards a teammate that lacks this drone's map."""

import numpy as np

from core_sim.arrays import Floats
from core_sim.kernels.paths import Paths
from core_sim.kernels.sight import in_sight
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
    for route, area in zip(paths.routes(places[wanting])[0], surplus[wanting], strict=True):
        points = _subdivided(route[::-1], settings.RENDEZVOUS_SPACING * scale)
        fade = 1 - np.arange(len(points)) / len(points)
        worth = min(area / settings.SURPLUS_AREA, 1) * fade + settings.RENDEZVOUS_BASE
        near = in_sight(knowledge.belief, nodes, points, settings.RENDEZVOUS_REACH * scale)
        values = np.maximum(values, (near * worth).max(1))
    values[np.hypot(*(nodes - knowledge.position).T) <= settings.RENDEZVOUS_NEAR * scale] = 0
    return values


def _subdivided(route: Floats, spacing: float) -> Floats:
    """The route's corners, with floor(length / spacing) evenly spaced points added to each leg."""
    legs = route[1:] - route[:-1]
    pieces = (np.hypot(*legs.T) // spacing).astype(int) + 1
    steps = np.repeat(legs / pieces[:, None], pieces, axis=0)
    return np.concatenate([route[:1], steps]).cumsum(0)
