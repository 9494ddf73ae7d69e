"""Planning baselines. Each scores the candidates, and flies to the best with its best heading."""

from collections.abc import Callable

import numpy as np

from core_sim.arrays import Floats, Ints
from core_sim.environment import Action, Environment
from core_sim.graph import Graph
from core_sim.kernels.planning.tours import plan_tours
from core_sim.metrics import Metrics
from core_sim.settings import Settings

UNREACHABLE = 1e5  # metres


def random(graph: Graph, settings: Settings, rng: np.random.Generator) -> Floats:
    return rng.random(len(graph.viewpoints))


def nearest(graph: Graph, settings: Settings, rng: np.random.Generator) -> Floats:
    return -graph.viewpoints.times


def utility(graph: Graph, settings: Settings, rng: np.random.Generator) -> Floats:
    return graph.viewpoints.gains**settings.UTILITY_POWER / graph.viewpoints.times


def coordinated(graph: Graph, settings: Settings, rng: np.random.Generator) -> Floats:
    """Near, rich frontiers that are far from where teammates are going."""
    views, theirs = graph.viewpoints, graph.teammate_lengths[:, graph.candidates]
    return (
        -views.times
        + settings.COORDINATED_GAIN * np.log1p(views.gains)
        + settings.COORDINATED_SIZE * np.log1p(views.sizes)
        + settings.COORDINATED_DEPTH * np.log1p(views.depths)
        + settings.COORDINATED_SPREAD * theirs.min(0, initial=settings.COORDINATED_SPREAD_LIMIT)
        - settings.COORDINATED_YIELD * (theirs < graph.lengths[graph.candidates]).sum(0)
    )


def tour(graph: Graph, settings: Settings, rng: np.random.Generator) -> Floats:
    """As FUEL and RACER: linked drones divide the viewpoints, and each starts on its own tour."""
    views, theirs = graph.viewpoints, graph.teammate_lengths[:, graph.candidates]
    spread = theirs.min(0, initial=settings.TOUR_SPREAD_LIMIT) - settings.TOUR_SPREAD_LIMIT
    first_legs = (
        views.times * settings.VELOCITY
        + settings.TOUR_GAIN * _shortfall(views.gains)
        + settings.TOUR_SIZE * _shortfall(views.sizes)
        + settings.TOUR_DEPTH * _shortfall(views.depths)
        - settings.TOUR_SPREAD * spread
    )
    starts = np.vstack([first_legs, settings.TOUR_TEAMMATES * theirs[graph.linked]]).clip(
        max=UNREACHABLE
    )
    between = graph.candidate_lengths()[:, graph.candidates].clip(max=UNREACHABLE)
    # Later legs count for less, since most will have changed before they are flown.
    later_legs = settings.TOUR_FORESIGHT * between + settings.TOUR_STOP
    scores = np.zeros(len(views))
    scores[plan_tours(starts, later_legs, settings.TOUR_BALANCE)[0][0]] = 1
    return scores


def _shortfall(values: Floats | Ints) -> Floats:
    """From the largest, in logarithms, so that no leg's cost is negative."""
    return np.log1p(values.max()) - np.log1p(values)


Score = Callable[[Graph, Settings, np.random.Generator], Floats]
HEURISTICS: dict[str, Score] = {
    score.__name__: score for score in (random, nearest, utility, coordinated, tour)
}


def best_action(graph: Graph, scores: Floats) -> Action:
    return action_for(graph, int(scores.argmax()))


def action_for(graph: Graph, choice: int) -> Action:
    """To fly to a candidate, and look the way of its best gain."""
    return Action(choice, float(graph.viewpoints.headings[choice]))


def play(env: Environment, score: Score) -> Metrics:
    """Run an episode to its end."""
    rng = np.random.default_rng([env.seed, env.decisions])
    while not env.done:
        env.step(best_action(env.graph, score(env.graph, env.settings, rng)))
    return env.metrics()
