"""How the cost of a decision grows with the team and with the map."""

import time

import numpy as np
import pytest

from benchmarks.tables import duration
from benchmarks.test_learning import simulate
from core_sim.environment import Environment
from core_sim.heuristics import best_action, coordinated
from core_sim.kernels.sensor import sensor_for
from core_sim.maps import Map
from core_sim.maps.families import FAMILIES


def plan(family, side):
    free = FAMILIES[family](np.random.default_rng(0), side, side)
    cells = np.argwhere(free)
    row, column = cells[np.abs(cells - side // 2).sum(1).argmin()]
    return Map.of(family, free, (column, row))


def scan_and_frontiers(env):
    """Seconds to scan at a viewpoint and bring the clusters up to date, with warm caches."""
    views, truth, spent = env.graph.viewpoints, env.world.truth, []
    sensor, belief = sensor_for(truth, env.settings.SENSOR_RANGE), env.knowledge.belief.copy()
    for route, heading in zip(views.routes, views.headings, strict=True):
        began = time.perf_counter()
        sensor.scan(truth, belief, *route[-1], heading, env.settings.FOV)
        belief.clusters()
        spent.append(time.perf_counter() - began)
    return np.median(spent)


CASES = [("rooms", 500, drones, 60) for drones in (1, 2, 4, 8, 16, 32)]
CASES += [(family, side, 4, 60) for family in ("office", "hall") for side in (250, 500, 1000, 2000)]
CASES += [(family, 2000, 4, known) for family in ("office", "hall") for known in (600, 3000)]


@pytest.mark.parametrize(("family", "side", "drones", "known"), CASES)
def test_growth(settings, seconds, results, family, side, drones, known):
    """40 decisions, once `known` hundred m² have been explored."""
    env = Environment(plan(family, side), settings, drones)
    while env.world.team.free_cells * settings.CELL_SIZE**2 < 100 * known:
        env.step(best_action(env.graph, coordinated(env.graph, settings, None)))
    spent, after = seconds(lambda twin: simulate(twin, env.decisions + 40), lambda: [env.copy()], 3)
    results.growth[f"{family}, {side}² cells, a team of {drones}, {100 * known:,} m² known"] = {
        "Nodes": len(env.graph.nodes),
        "A decision": duration(spent / (after.decisions - env.decisions)),
        "A scan and its frontiers": duration(scan_and_frontiers(env)),
    }
