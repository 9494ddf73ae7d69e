"""The actor as a policy: observations in, actions out."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from core_sim.arrays import Ints
from core_sim.environment import Action, Environment
from core_sim.errors import InputError
from core_sim.observation import Observation
from core_sim.settings import Settings
from learner.data.batch import GraphBatch, Selection
from learner.data.table import Table, pack
from learner.networks.actor import Actor

CALL_NODES = 250  # on a CPU, a call of the actor costs as much as so many nodes do
QUADRATIC_NODES = 150  # in a graph of so many, attention costs as much as all the rest


def choose_device(settings: Settings) -> torch.device:
    if settings.DEVICE == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(settings.DEVICE)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"setting DEVICE={settings.DEVICE}: torch finds no such GPU")
    return device


def act(actor: Actor, table: Table, explore: bool) -> list[Action]:
    """For each decision of the table: a sampled action, or else the likeliest."""

    def graphs_of(ids: Ints) -> GraphBatch:
        return Selection(table, ids, actor.device).own(actor.encoder.uses_map)

    return act_in_batches(actor, table.fields["own_nodes"], graphs_of, explore)


def act_in_batches(
    actor: Actor, nodes: Ints, graphs_of: Callable[[Ints], GraphBatch], explore: bool
) -> list[Action]:
    """A GPU takes all at once. A CPU would spend its time padding small graphs to a large one."""
    batches = like_sized(nodes) if actor.device.type == "cpu" else [np.arange(len(nodes))]
    actions = [action for ids in batches for action in _act(actor, graphs_of(ids), explore)]
    return [actions[k] for k in np.concatenate(batches).argsort()]


def like_sized(nodes: Ints) -> list[Ints]:
    """Batches of graphs, largest first. One is split where that saves more than a call costs."""
    order = np.argsort(nodes)[::-1].copy()
    costs = nodes[order] * (1 + nodes[order] / QUADRATIC_NODES)
    starts = [0]
    while True:
        rest = costs[starts[-1] :]
        saved = (rest[0] - rest) * np.arange(len(rest), 0, -1)
        if not (worth := np.flatnonzero(saved > max(CALL_NODES, saved.max() / 2))).size:
            return np.split(order, starts[1:])
        starts.append(starts[-1] + int(worth[0]))


@torch.no_grad()
def _act(actor: Actor, graphs: GraphBatch, explore: bool) -> list[Action]:
    policy = actor(graphs)
    if not (policy.logits + policy.mean).isfinite().all():
        raise FloatingPointError("the actor's output is not finite")
    if explore:
        viewpoints, headings = policy.viewpoints.sample(), policy.sample_headings()[0]
    else:
        viewpoints, headings = policy.logits.argmax(1), policy.likeliest_headings()
    return [
        Action(viewpoint, heading % 360, probabilities[:count])
        for viewpoint, heading, probabilities, count in zip(
            viewpoints.tolist(),
            headings.gather(1, viewpoints[:, None]).flatten().tolist(),
            policy.logits.softmax(1).cpu().numpy(),
            graphs.candidate_mask.sum(1).tolist(),
            strict=True,
        )
    ]


def decide(actor: Actor, observation: Observation, settings: Settings) -> Action:
    return act(actor, Table.of([pack(observation, settings)]), explore=False)[0]


def play_together(
    actor: Actor, envs: Sequence[Environment], stop: Callable[[], bool] = lambda: False
) -> None:
    """Run episodes to their ends, side by side so that the actor sees batches."""
    while (running := [env for env in envs if not env.done]) and not stop():
        table = Table.of([pack(env.observe(), env.settings) for env in running])
        for env, action in zip(running, act(actor, table, explore=False), strict=True):
            env.step(action)
