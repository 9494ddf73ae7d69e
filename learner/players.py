"""Policies by name. A player runs a batch of episodes to their ends."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from glob import glob
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core_sim.baselines import PUBLISHED, Chooser, Method, play_method
from core_sim.baselines.oracle import play_oracle
from core_sim.environment import Environment
from core_sim.errors import InputError
from core_sim.heuristics import HEURISTICS, play
from core_sim.settings import NetworkSettings, Settings
from learner.planners import Planner, find_planner, play_named_planner, play_planner

if TYPE_CHECKING:
    from learner.networks.actor import Actor

PRETRAINED = Path(__file__).with_name("pretrained.safetensors")
PRIOR = PRETRAINED.with_name("prior.safetensors")


def _tuned_prior(settings: Settings, _: object) -> Chooser:
    from learner.tuned_prior import choose  # torch takes seconds to import

    return partial(choose, settings)


METHODS: dict[str, Method] = {**PUBLISHED, "tuned_prior": _tuned_prior}
# The policies whose weights are settings. Each runs an episode to its end.
BASELINES: dict[str, Callable[[Environment], object]] = {
    **{name: partial(play, score=score) for name, score in HEURISTICS.items()},
    **{name: partial(play_method, method=method) for name, method in METHODS.items()},
    "oracle": play_oracle,
}
NAMES = (*BASELINES, "prior", "pretrained")


@dataclass(frozen=True)
class Player:
    name: str
    play: Callable[[Sequence[Environment]], None]
    settings: Mapping[str, Any] = field(default_factory=dict)  # that its observations need
    needs_gpu: bool = False
    file: Path | None = None  # of its weights or its code
    member: str = ""  # its own name, where players of several training seeds share `name`


def weights_path(name: str) -> Path:
    return {"pretrained": PRETRAINED, "prior": PRIOR}.get(name, Path(name))


def named_players(names: Sequence[str], settings: Settings) -> list[Player]:
    """As `named_player`; and `label=a,b,c` pools those policies under one name."""
    players: list[Player] = []
    for name in dict.fromkeys(names):
        label, equals, members = name.partition("=")
        if equals and not Path(name).is_file():
            pool = pooled_players(label, _members(name, members), settings)
        else:
            pool = [named_player(name, settings)]
        if not pool[0].name or any(player.name == pool[0].name for player in players):
            raise InputError(f"policy {name}: it needs a label of its own")
        players += pool
    return players


def pooled_players(label: str, members: Sequence[str], settings: Settings) -> list[Player]:
    return [replace(named_player(name, settings), name=label, member=name) for name in members]


def _members(name: str, members: str) -> list[str]:
    if not all(parts := members.split(",")):
        raise InputError(f"policy {name}: write it as LABEL=A,B,C")
    # A shell leaves patterns after the label as they are.
    found = ([p] if Path(p).is_file() else sorted(glob(p)) or [p] for p in parts)  # noqa: PTH207
    return list(dict.fromkeys(chain(*found)))


def named_player(name: str, settings: Settings) -> Player:
    """A baseline, the shipped weights, a weights file, or a user's `module:name`."""
    if name in BASELINES:
        return Player(name, partial(_play_each, BASELINES[name]))
    if not (path := weights_path(name)).is_file():
        if ":" in name:
            return _planner_player(name)
        raise InputError(
            f"policy {name}: neither a weights file, module:name nor one of {', '.join(NAMES)}"
        )
    from learner.networks.prior import play_prior  # torch takes seconds to import
    from learner.networks.swin import SCRATCH
    from learner.policy import choose_device
    from learner.weights import input_settings

    # So that a file which training has since replaced is read again.
    load = partial(_actor, path, path.stat().st_mtime_ns)
    own = load("cpu").settings
    needed = {name: getattr(own, name) for name in sorted(input_settings(own) - settings.chosen)}
    needed |= own.only(NetworkSettings)
    if load("cpu").is_only_a_prior:
        return Player(name, partial(play_prior, load("cpu").prior.arrays()), needed, file=path)
    # A small network is quicker with a process on every core than with one that feeds a GPU.
    small = needed["SWIN_BACKBONE"] == SCRATCH and settings.DEVICE == "auto"
    device = "cpu" if small else str(choose_device(settings))
    return Player(name, partial(_play_actor, load, device), needed, device != "cpu", path)


def own_player(policy: Planner) -> Player:
    """A function from an observation to an action, or a class whose instances are such."""
    on_gpu = getattr(policy, "needs_gpu", False)
    return Player(policy.__name__, partial(play_planner, policy), needs_gpu=on_gpu)


def _planner_player(name: str) -> Player:
    planner = find_planner(name)
    file = getattr(inspect.getmodule(planner), "__file__", None)
    on_gpu = getattr(planner, "needs_gpu", False)
    return Player(name, partial(play_named_planner, name), {}, on_gpu, Path(file) if file else None)


def _play_each(play_one: Callable[[Environment], object], envs: Sequence[Environment]) -> None:
    for env in envs:
        play_one(env)


def _play_actor(load: Callable[[str], "Actor"], device: str, envs: Sequence[Environment]) -> None:
    from learner.policy import play_together

    play_together(load(device), envs)


@cache
def _actor(path: Path, written: int, device: str) -> "Actor":
    import torch

    from learner.weights import load_actor

    torch.set_num_threads(1)  # each core has its own process, and threads do not survive a fork
    return load_actor(path, torch.device(device))
