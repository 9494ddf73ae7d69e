"""The actor as a policy: observations in, actions out."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from core_sim.environment import Action, Environment
from core_sim.errors import InputError
from core_sim.observation import Observation
from core_sim.settings import Settings
from learner.data.batch import actor_batch
from learner.data.table import Table, pack
from learner.networks.actor import Actor
from learner.networks.token_cache import TokenCache


def choose_device(settings: Settings) -> torch.device:
    if settings.DEVICE == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(settings.DEVICE)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"setting DEVICE={settings.DEVICE}: torch finds no such GPU")
    return device


@torch.inference_mode()
def act(actor: Actor, table: Table, explore: bool, cache: TokenCache | None = None) -> list[Action]:
    """For each decision of the table: a sampled action, or else the likeliest."""
    tokens = cache.meet(table) if cache else None
    choice = actor(actor_batch(table, np.arange(len(table)), actor.device, tokens))
    if not (choice.probabilities + choice.mean).isfinite().all():
        raise FloatingPointError("the actor's output is not finite")
    if explore:
        viewpoints, headings = choice.probabilities.multinomial(1), choice.sample_headings()[0]
    else:
        viewpoints, headings = choice.probabilities.argmax(1, True), choice.likeliest_headings()
    return [
        Action(viewpoint, heading % 360, probabilities[:count])
        for viewpoint, heading, probabilities, count in zip(
            viewpoints.flatten().tolist(),
            headings.gather(1, viewpoints).flatten().tolist(),
            choice.probabilities.cpu().numpy(),
            table.spans["views"][:, 1],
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
