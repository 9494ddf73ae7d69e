"""A policy by name, as a function from what a drone knows to its action."""

from collections.abc import Callable

import numpy as np

from core_sim.environment import Action
from core_sim.graph import Graph
from core_sim.heuristics import HEURISTICS, best_action
from core_sim.knowledge import Knowledge
from core_sim.observation import observe
from core_sim.settings import Settings
from learner.players import named_player, weights_path
from ros_simulator.options import Options

Chooser = Callable[[Knowledge, Graph], Action]


def named_chooser(options: Options, settings: Settings) -> tuple[Chooser, Settings]:
    """The policy, and the settings that its graph must be built with."""
    if score := HEURISTICS.get(options.policy):
        rng = np.random.default_rng([options.seed, options.drone])
        return lambda _, graph: best_action(graph, score(graph, settings, rng)), settings

    player = named_player(options.policy, settings)
    from learner.policy import choose_device, decide  # torch takes seconds to import
    from learner.weights import load_actor

    own = settings.replace(**player.settings)
    actor = load_actor(
        weights_path(options.policy), choose_device(own) if player.needs_gpu else None
    )
    return lambda knowledge, graph: decide(actor, observe(knowledge, graph, own), own), own
