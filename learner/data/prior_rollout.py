"""Whole episodes flown by the prior or its teacher, noting what PPO needs."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core_sim.arrays import Bools, Bytes, Floats, Ints
from core_sim.environment import Environment
from core_sim.heuristics import action_for, coordinated
from core_sim.kernels.features.candidate_features import candidate_features
from core_sim.kernels.features.remaining_work import WORK_FEATURES, RemainingWork
from core_sim.kernels.features.true_unknown_area import true_unknown_area
from core_sim.kernels.planning.viewpoints import NO_CLUSTER
from core_sim.metrics import Metrics
from learner.data.rollout import EpisodeSpec
from learner.networks.prior import prior_logits

Weights = Mapping[str, Floats]
VALUE_FEATURES = WORK_FEATURES + 18
VALUE_GAP = 4  # decisions
AREA_GAP = 12  # decisions; those in between offer much the same candidates
HOPELESS = 7.0  # nats under the best. Most candidates are, and they would teach PPO nothing.
REACH = 12.0  # metres from a frontier, of the area behind it
SLIVER_PENALTY = 40.0  # seconds, in the teacher's score


class ContestedDecisions(NamedTuple):
    """The decisions that were in doubt, each with the candidates that stood a chance."""

    features: Floats  # their rows, end to end
    close_ups: Bytes
    slivers: Bools
    counts: Ints  # per decision: its rows
    choices: Ints
    log_probabilities: Floats  # of the choices
    checkpoints: Ints  # the last of `value_inputs` before each


class AreaSamples(NamedTuple):
    """Candidates, with the true m² behind them."""

    features: Floats
    close_ups: Bytes
    areas: Floats


@dataclass
class PriorEpisode:
    """One episode. The value network is given every VALUE_GAP-th decision, from the first."""

    metrics: Metrics
    contested: ContestedDecisions
    area_samples: AreaSamples
    value_inputs: Floats  # (checkpoints, VALUE_FEATURES)
    times: Floats  # of the checkpoints


def fly(weights: Weights | None, spec: EpisodeSpec) -> PriorEpisode | None:
    """Fly samples from the prior; or else as its teacher: `coordinated`, told which are slivers.

    None if the launch scan has left nothing to decide.
    """
    site, settings, seed, _ = spec
    env, rng = Environment(site, settings, seed=seed), np.random.default_rng([seed, 1])
    remaining_work = RemainingWork(env.world.truth)
    contested: list[tuple[Any, ...]] = []
    area_samples, value_inputs, times = [], [], []
    sliver_area = settings.PRETRAIN_SLIVER_SHARE * site.reachable_cells * settings.CELL_SIZE**2
    while not env.done:
        rows, close_ups = candidate_features(env.knowledge, env.graph, settings)
        areas = _areas(env)
        slivers = areas < sliver_area
        if env.decisions % VALUE_GAP == 0:
            value_inputs.append(value_input(env, remaining_work))
            times.append(env.world.time)
        if env.decisions % (VALUE_GAP if weights is None else AREA_GAP) == 0:
            area_samples.append((rows, close_ups, areas))
        if weights is None:
            every: Ints = np.arange(len(rows))
            scores = coordinated(env.graph, settings, rng) - SLIVER_PENALTY * slivers
            kept, choice, log = every, scores.argmax(), 0.0
        else:
            kept, choice, log = _draw(prior_logits(weights, rows, close_ups), rng)
        if len(kept) > 1 or not contested:  # the first gives the arrays their shapes
            candidates = rows[kept], close_ups[kept], slivers[kept]
            contested.append((*candidates, [len(kept)], [choice], [log], [len(times) - 1]))
        env.step(action_for(env.graph, int(kept[choice])))
    if not contested:
        return None
    return PriorEpisode(
        env.metrics(),
        ContestedDecisions(*joined(contested)),
        AreaSamples(*joined(area_samples)),
        np.array(value_inputs, np.float32),
        np.array(times, np.float32),
    )


def fly_all(weights: Weights | None, specs: Sequence[EpisodeSpec]) -> list[PriorEpisode]:
    return [episode for spec in specs if (episode := fly(weights, spec))]


def joined(records: Iterable[Sequence[Any]]) -> list[NDArray[Any]]:
    """Each of their fields, end to end."""
    return [np.concatenate(column) for column in zip(*records, strict=True)]


def _draw(logits: Floats, rng: np.random.Generator) -> tuple[Ints, np.intp, float]:
    """The candidates that stand a chance, a draw among those, and its log probability."""
    (kept,) = (logits >= logits.max() - HOPELESS).nonzero()
    log_probabilities = logits[kept] - np.logaddexp.reduce(logits[kept])
    choice = (log_probabilities + rng.gumbel(size=len(kept))).argmax()
    return kept, choice, log_probabilities[choice]


def _areas(env: Environment) -> Floats:
    belief, clusters = env.knowledge.belief, env.graph.viewpoints.clusters
    frontiers, areas = clusters != NO_CLUSTER, np.full(len(clusters), np.inf)
    offered = [(belief, clusters[frontiers].tolist())]
    areas[frontiers] = true_unknown_area(env.world.truth, belief, offered, REACH)[:, 0]
    return areas


def value_input(env: Environment, remaining_work: RemainingWork) -> list[float]:
    """What the time left depends on, from the true state: mostly seconds, and none negative."""
    settings, world, drones = env.settings, env.world, env.drones
    speed, reports = settings.VELOCITY, world.comms.own_reports()
    goals, waits = reports["goal"], np.maximum(world.seconds_to_arrival(), 0)
    reachable, known = env.map.reachable_cells, world.team.free_cells
    allowance = (1 - settings.SUCCESS_RATE) * reachable
    lengths = remaining_work.measure(world.team, goals, waits * speed, allowance)
    sweep = settings.CELL_SIZE**2 / (settings.SENSOR_RANGE * speed)  # seconds a cell
    lacking = [sweep * (known - belief.free_cells) for belief in world.comms.beliefs]
    places = goals[:, 0] + 1j * goals[:, 1]
    gaps = np.abs(places - places[:, None]) / speed
    widest, every_drone = gaps.max(), settings.SUCCESS_SCOPE == "every_drone"
    unseen = sweep * max(reachable - known - allowance, 0)
    return [
        *(length / speed for length in lengths),
        unseen,
        unseen / drones,
        sweep * allowance,
        sum(lacking) / drones,
        max(lacking),
        every_drone * max(lacking),
        gaps.sum() / drones**2,
        widest,
        every_drone * max(widest - settings.COMM_RANGE / speed, 0),
        waits.sum() / drones,
        drones,
        len(set(world.comms.groups.tolist())),
        len(env.graph.viewpoints),
        100 / (10 + settings.COMM_RANGE),
        every_drone,
        settings.REPLAN == "target_seen",
        settings.YAW_MODE == "path",
        settings.SENSOR_RANGE * math.sin(math.radians(min(settings.FOV, 180) / 2)),
    ]
