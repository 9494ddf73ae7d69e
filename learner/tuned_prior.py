"""The shipped prior plus a linear correction, which `learner.tune` fits to whole episodes.

PPO judges a choice over half a minute. It misses what a passed pocket or a lost teammate costs at
the episode's end, which is most in buildings and with a short radio.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from core_sim.arrays import Bytes, Floats
from core_sim.environment import Action
from core_sim.errors import InputError
from core_sim.graph import Graph
from core_sim.heuristics import best_action
from core_sim.kernels.features.candidate_features import CANDIDATE_COLUMNS, candidate_features
from core_sim.knowledge import Knowledge
from core_sim.settings import Settings
from learner.networks.prior import AREAS, scorer_inputs, scores
from learner.players import PRIOR
from learner.weights import Stored

COLUMNS = {
    name: k for k, name in enumerate([*CANDIDATE_COLUMNS, *(f"under_{a:g}_m2" for a in AREAS)])
}
# Each context grows from 0 to 1 as its column goes from the first value to the second.
INDOORS = "situation_cluster_density", (2.2, 2.6)  # doors and furniture make many frontiers
SHORT_RADIO = "situation_radio", (0.64, 0.94)  # from 30 m down to 10


@cache
def shipped_weights() -> dict[str, Any]:
    return {name: part.numpy() for name, part in Stored.read(PRIOR).under("actor.prior.").items()}


def tuned_logits(
    weights: Mapping[str, Any], features: Floats, close_ups: Bytes, settings: Settings
) -> Floats:
    inputs = scorer_inputs(weights, features, close_ups)
    indoors, short_radio = (
        np.interp(inputs[0, COLUMNS[name]], span, (0, 1)) for name, span in (INDOORS, SHORT_RADIO)
    )
    return (
        scores(weights, inputs)
        + indoors * _term(inputs, settings.TUNED_PRIOR_INDOORS)
        + indoors * short_radio * _term(inputs, settings.TUNED_PRIOR_INDOORS_SHORT_RADIO)
        + (1 - indoors) * short_radio * _term(inputs, settings.TUNED_PRIOR_SHORT_RADIO)
    )


def _term(inputs: Floats, weights: Mapping[str, float]) -> Floats:
    if unknown := weights.keys() - COLUMNS.keys():
        raise InputError(f"a TUNED_PRIOR_ setting names {min(unknown)}, which is no feature")
    return inputs[:, [COLUMNS[name] for name in weights]] @ np.array(list(weights.values()))


def choose(settings: Settings, knowledge: Knowledge, graph: Graph) -> Action:
    inputs = candidate_features(knowledge, graph, settings)
    return best_action(graph, tuned_logits(shipped_weights(), *inputs, settings))
