"""Whole episodes flown by a quick policy, noting what PPO needs. They run on every core."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from core_sim.arrays import Floats, Ints
from core_sim.environment import Action, Environment
from core_sim.heuristics import coordinated
from core_sim.kernels.outlook import outlook
from core_sim.kernels.workload import WORKLOAD_FEATURES, Workload
from core_sim.metrics import Metrics
from learner.networks.prior import opinion
from learner.variety import Variant

Weights = Mapping[str, Floats]
STANDING_FEATURES = WORKLOAD_FEATURES + 18
STANDING_GAP = 4  # decisions


@dataclass
class Practice:
    """One episode. A standing is taken before every STANDING_GAP-th decision, from the first."""

    metrics: Metrics
    outlooks: Floats  # the decisions' rows, end to end
    counts: Ints  # per decision: its rows
    choices: Ints
    turns: Floats  # degrees from the best heading
    standings: Floats  # (standings, STANDING_FEATURES)
    times: Floats  # of the standings


def practise(weights: Weights | None, spread: float, variant: Variant) -> Practice:
    """Fly samples from the prior, with headings `spread` degrees wide; or else `coordinated`."""
    site, settings, seed = variant
    env, rng = Environment(site, settings, seed=seed), np.random.default_rng([seed, 1])
    workload = Workload(env.world.truth)
    outlooks, choices, turns, standings, times = [], [], [], [], []
    while not env.done:
        if env.decisions % STANDING_GAP == 0:
            standings.append(standing(env, workload))
            times.append(env.world.time)
        rows = outlook(env.knowledge, env.graph, settings)
        if weights is None:
            choice, turn = int(coordinated(env.graph, settings, rng).argmax()), 0.0
        else:
            logits, means = opinion(weights, rows)
            choice = int((logits + rng.gumbel(size=len(rows))).argmax())
            turn = float(means[choice]) + spread * rng.standard_normal()
        outlooks.append(rows)
        choices.append(choice)
        turns.append(turn)
        _fly(env, choice, turn)
    return Practice(
        metrics=env.metrics(),
        outlooks=np.concatenate(outlooks) if outlooks else np.empty(0),
        counts=np.array([len(rows) for rows in outlooks]),
        choices=np.array(choices),
        turns=np.array(turns, np.float32),
        standings=np.array(standings, np.float32),
        times=np.array(times, np.float32),
    )


def play_prior(weights: Weights, envs: Sequence[Environment]) -> None:
    """Run episodes to their ends with the prior's likeliest actions."""
    for env in envs:
        while not env.done:
            logits, turns = opinion(weights, outlook(env.knowledge, env.graph, env.settings))
            _fly(env, int(logits.argmax()), turns[logits.argmax()])


def _fly(env: Environment, choice: int, turn: float) -> None:
    heading = env.graph.viewpoints.headings[choice] + env.settings.LEARN_HEADING * turn
    env.step(Action(choice, heading))


def standing(env: Environment, workload: Workload) -> list[float]:
    """What the time left depends on, from the true state: mostly seconds, and none negative."""
    settings, world, drones = env.settings, env.world, env.drones
    speed, reports = settings.VELOCITY, world.gossip.own_reports()
    goals, waits = reports["goal"], np.maximum(world.seconds_to_arrival(), 0)
    reachable, known = env.map.reachable_cells, world.team.free_cells
    allowance = (1 - settings.SUCCESS_RATE) * reachable
    lengths = workload.measure(world.team, goals, waits * speed, allowance)
    sweep = settings.CELL_SIZE**2 / (settings.SENSOR_RANGE * speed)  # seconds a cell
    lacking = [sweep * (known - belief.free_cells) for belief in world.gossip.beliefs]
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
        len(set(world.gossip.groups.tolist())),
        len(env.graph.viewpoints),
        100 / (10 + settings.COMM_RANGE),
        every_drone,
        settings.REPLAN == "target_seen",
        settings.YAW_MODE == "path",
        settings.SENSOR_RANGE * math.sin(math.radians(min(settings.FOV, 180) / 2)),
    ]
