"""Policies by name. A player runs a batch of episodes to their ends."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core_sim.environment import Action, Environment
from core_sim.errors import InputError
from core_sim.heuristics import HEURISTICS, Score, play
from core_sim.observation import Observation
from core_sim.settings import GraphSettings, NetworkSettings, Settings

if TYPE_CHECKING:
    from learner.networks.actor import Actor

PRETRAINED = Path(__file__).with_name("pretrained.safetensors")
NAMES = (*HEURISTICS, "pretrained")


@dataclass(frozen=True)
class Player:
    name: str
    play: Callable[[Sequence[Environment]], None]
    settings: Mapping[str, Any] = field(default_factory=dict)  # that its observations need
    needs_gpu: bool = False


def weights_path(name: str) -> Path:
    return PRETRAINED if name == "pretrained" else Path(name)


def named_player(name: str, settings: Settings) -> Player:
    """A heuristic, the shipped weights, or a weights file."""
    if name in HEURISTICS:
        return Player(name, partial(_play_heuristic, HEURISTICS[name]))
    if not (path := weights_path(name)).is_file():
        raise InputError(f"policy {name}: neither a weights file nor one of {', '.join(NAMES)}")
    from learner.networks.swin import SCRATCH  # torch takes seconds to import
    from learner.policy import choose_device

    # So that a file which training has since replaced is read again.
    load = partial(_actor, path, path.stat().st_mtime_ns)
    own = load("cpu").settings
    inputs = own.only(GraphSettings) | (own.model_extra or {})
    needed = {k: v for k, v in inputs.items() if k not in settings.chosen}
    needed |= own.only(NetworkSettings)
    # A small network is quicker with a process on every core than with one that feeds a GPU.
    small = needed["SWIN_BACKBONE"] == SCRATCH and settings.DEVICE == "auto"
    device = "cpu" if small else str(choose_device(settings))
    return Player(name, partial(_play_actor, load, device), needed, needs_gpu=device != "cpu")


def own_player(policy: Callable[[Observation], Action]) -> Player:
    """Any function from an observation to an action."""
    return Player(policy.__name__, partial(_play_function, policy))


def _play_heuristic(score: Score, envs: Sequence[Environment]) -> None:
    for env in envs:
        play(env, score)


def _play_function(policy: Callable[[Observation], Action], envs: Sequence[Environment]) -> None:
    for env in envs:
        while not env.done:
            env.step(policy(env.observe()))


def _play_actor(load: Callable[[str], "Actor"], device: str, envs: Sequence[Environment]) -> None:
    from learner.policy import play_together

    play_together(load(device), envs)


@cache
def _actor(path: Path, written: int, device: str) -> "Actor":
    import torch

    from learner.weights import load_actor

    torch.set_num_threads(1)  # each core has its own process, and threads do not survive a fork
    return load_actor(path, torch.device(device))
