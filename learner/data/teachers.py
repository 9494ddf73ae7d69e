"""The policies that a new run imitates. Each labels the candidates of the student's decisions."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import torch

from core_sim.arrays import Bytes, Floats
from core_sim.environment import Action, Environment
from core_sim.errors import InputError
from core_sim.heuristics import HEURISTICS, Score
from core_sim.kernels.features.candidate_features import candidate_features
from core_sim.observation import Observation, observe
from core_sim.settings import NetworkSettings
from learner.data.batch import Selection
from learner.data.table import Table, pack
from learner.networks.actor import Actor
from learner.networks.prior import prior_logits
from learner.players import weights_path
from learner.tuned_prior import shipped_weights, tuned_logits
from learner.weights import load_actor

# A logit and a heading in degrees, for each candidate.
Teacher = Callable[[Environment, Observation], tuple[Floats, Floats]]
SOFTENING = 3.0  # of a prior's logits, so that the student learns its second choices too


def named_teacher(name: str) -> Teacher:
    """A heuristic, the shipped prior, or weights. It sees the run's graph, and not its own."""
    if name == "tuned_prior":
        return partial(_tuned_prior, shipped_weights())
    if name in HEURISTICS:
        return partial(_heuristic, HEURISTICS[name])
    if not (path := weights_path(name)).is_file():
        raise InputError(f"setting TEACHER={name}: neither a prior, a heuristic nor a weights file")
    actor = load_actor(path)
    if actor.is_only_a_prior:
        return partial(_prior, actor.prior.arrays())
    return partial(_actor, actor)


def teachers_actions(table: Table) -> list[Action]:
    """What the teacher likes best in each labelled decision."""
    decisions = (table.fields["labels"][k : k + count] for k, count in table.spans["labels"])
    return [Action(best := int(rows[:, 0].argmax()), float(rows[best, 1])) for rows in decisions]


def _heuristic(score: Score, env: Environment, _: Observation) -> tuple[Floats, Floats]:
    """Scores have no common unit, so a candidate's chance falls with the cube of its rank."""
    scores = score(env.graph, env.settings, np.random.default_rng([env.seed, env.decisions]))
    return -3 * np.log((scores >= scores[:, None]).sum(1)), env.graph.viewpoints.headings


def _prior(
    weights: Mapping[str, Any], env: Environment, seen: Observation
) -> tuple[Floats, Floats]:
    return prior_logits(weights, *_inputs(env, seen)) / SOFTENING, env.graph.viewpoints.headings


def _tuned_prior(
    weights: Mapping[str, Any], env: Environment, seen: Observation
) -> tuple[Floats, Floats]:
    logits = tuned_logits(weights, *_inputs(env, seen), env.settings)
    return logits / SOFTENING, env.graph.viewpoints.headings


def _inputs(env: Environment, seen: Observation) -> tuple[Floats, Bytes]:
    return seen.outlook or candidate_features(env.knowledge, env.graph, env.settings)


@torch.inference_mode()
def _actor(actor: Actor, env: Environment, _: Observation) -> tuple[Floats, Floats]:
    settings = env.settings.replace(**actor.settings.only(NetworkSettings))
    table = Table.of([pack(observe(env.knowledge, env.graph, settings), settings)])
    policy = actor(Selection(table, np.arange(1), actor.device).own(actor.encoder.uses_map))
    logits = policy.logits[0].numpy() / (SOFTENING if settings.USE_PRIOR else 1)
    return logits, policy.likeliest_headings()[0].numpy()
