"""Policies by name, for drones that fly outside our simulator."""

from core_sim.baselines import Method
from core_sim.environment import Action
from core_sim.errors import InputError
from core_sim.graph import Graph
from core_sim.heuristics import HEURISTICS, best_action
from core_sim.kernels.features.candidate_features import candidate_features
from core_sim.knowledge import Knowledge
from core_sim.observation import observe
from core_sim.settings import Settings
from learner.players import METHODS, named_player, weights_path


def named_method(name: str, settings: Settings) -> tuple[Method, Settings]:
    """What makes each drone's chooser, and the settings that its graph must be built with."""
    if score := HEURISTICS.get(name):
        return lambda own, rng: lambda _, g: best_action(g, score(g, own, rng)), settings
    if method := METHODS.get(name):
        return method, settings

    player = named_player(name, settings)
    if player.file != weights_path(name):
        raise InputError(f"policy {name}: it flies only in learner.evaluate")
    from learner.networks.prior import prior_logits  # torch takes seconds to import
    from learner.policy import choose_device, decide
    from learner.weights import load_actor

    own = settings.replace(**player.settings)
    actor = load_actor(weights_path(name), choose_device(own) if player.needs_gpu else None)
    prior = actor.prior.arrays() if actor.is_only_a_prior else None

    def choose(knowledge: Knowledge, graph: Graph) -> Action:
        if prior:
            inputs = candidate_features(knowledge, graph, own)
            return best_action(graph, prior_logits(prior, *inputs))
        return decide(actor, observe(knowledge, graph, own), own)

    return lambda *_: choose, own
