"""Everything that a training run is, and the one file from which it resumes."""

import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import torch

from core_sim.errors import InputError
from core_sim.files import header
from core_sim.settings import Settings
from learner.algorithms.sac import SAC
from learner.data.replay import Replay
from learner.data.rollout import example_transitions
from learner.data.table import Table
from learner.folders import weights_of
from learner.networks.token_cache import PRIVILEGED, TokenCache
from learner.weights import Stored, export, read_run, restored_sac, save_state, save_weights

KIND, VERSION = "state", 2
STATE = "state.safetensors"
FOLLOWERS = "average", "target"
GIGABYTE = 1e9


@dataclass
class Progress:
    decisions: int = 0
    episodes_begun: int = 0
    episodes: int = 0
    updates: int = 0
    updates_owed: float = 0.0
    seconds: float = 0.0
    stage: int = 0  # of the curriculum
    logged_at: int = 0  # decisions
    validated_at: int = 0
    best_stage: int = -1  # of best.safetensors
    best_time_ratio: float = math.inf


@dataclass
class Run:
    folder: Path  # <out>/train/<timestamp>
    sac: SAC
    sources: list[str]  # the MAPS that it trains on
    rng: np.random.Generator
    progress: Progress = field(default_factory=Progress)

    def __post_init__(self) -> None:
        self.settings, self.device = self.sac.settings, self.sac.log_temperatures.device
        example, swin = example_transitions(self.settings), self.sac.actor.swin
        self.replay = Replay(example, self.settings)
        self.cache = TokenCache(swin, self.settings) if _caches_tokens(self.sac) else None

    def store(self, episode: Table) -> None:
        replay, first = self.replay, self.replay.added
        replay.add(episode)
        if self.cache:
            self.cache.adopt(episode, first)
            # Read the critic's images as one batch, and not a few in each update.
            kept = np.arange(max(first, replay.oldest), replay.added)
            self.cache.fetch(replay.table, PRIVILEGED, kept)

    def save_weights(self, name: str) -> None:
        notes = {key: getattr(self.progress, key) for key in ("decisions", "updates", "seconds")}
        save_weights(self.sac, weights_of(self.folder, name), notes)

    def save(self) -> None:
        networks = {name: getattr(self.sac, name) for name in ("actor", "critic", *FOLLOWERS)}
        content, tensors = export(self.sac, **networks)
        for name, parameter in self.sac.named_parameters():
            for key, value in self.sac.optimiser.state.get(parameter, {}).items():
                tensors[f"adam.{name}.{key}"] = value.cpu()
        replay = self.replay.contents()
        tensors |= {f"replay.{name}": torch.from_numpy(a) for name, a in replay.fields.items()}
        tensors |= {f"spans.{name}": torch.from_numpy(a) for name, a in replay.spans.items()}
        tensors["random.cpu"] = torch.get_rng_state()
        if self.device.type == "cuda":
            tensors["random.cuda"] = torch.cuda.get_rng_state(self.device)
        content |= {
            "sources": self.sources,
            "random": self.rng.bit_generator.state,
            "progress": asdict(self.progress),
        }
        save_state(self.folder / STATE, tensors, header(KIND, VERSION, content))
        self.save_weights("policy")


def read_state(folder: Path) -> Stored:
    return read_run(folder / STATE, KIND, VERSION, "learner.train")


def resume(stored: Stored, settings: Settings, device: torch.device) -> Run:
    stored.require_fit(settings)
    sac = restored_sac(stored, settings, device)
    print(plan_memory(sac))
    run = Run(stored.path.parent.resolve(), sac, stored.content["sources"], np.random.default_rng())
    with stored.blame():
        # A run that kept no average starts one from its actor.
        for name in FOLLOWERS if stored.under("average.") else ["target"]:
            stored.fill(name, follower := getattr(sac, name))
            if not follower.swin.frozen:
                follower.swin.load_state_dict(stored.swin(name, settings).state_dict())
        for name, parameter in sac.named_parameters():
            if moments := stored.under(f"adam.{name}."):
                sac.optimiser.state[parameter] = {
                    k: v.to(device, copy=True) for k, v in moments.items()
                }
        fields, spans = (_arrays(stored.under(prefix)) for prefix in ("replay.", "spans."))
        run.replay.add(Table(fields, spans))
        run.progress = Progress(**stored.content["progress"])
        sac.updates = run.progress.updates
        run.rng.bit_generator.state = stored.content["random"]
        torch.set_rng_state(stored.tensors["random.cpu"])
        if device.type == "cuda" and "random.cuda" in stored.tensors:
            torch.cuda.set_rng_state(stored.tensors["random.cuda"], device)
    return run


def _arrays(tensors: dict[str, torch.Tensor]) -> dict[str, Any]:
    return {name: tensor.numpy() for name, tensor in tensors.items()}


def _caches_tokens(sac: SAC) -> bool:
    return sac.actor.swin.frozen and sac.settings.USE_MAP_ENCODER


def plan_memory(sac: SAC) -> str:
    """Say what the replay will take, or refuse one that cannot fit."""
    settings, swin, device = sac.settings, sac.actor.swin, sac.log_temperatures.device
    each = Replay.bytes_per_decision(example_transitions(settings), settings)
    replay = each * settings.REPLAY_SIZE
    tokens = 2 * math.prod(TokenCache.shape(swin, settings)) if _caches_tokens(sac) else 0
    note = f"replay: up to {replay / GIGABYTE:.2f} GB, {each / 1000:.1f} KB a decision"
    if tokens:
        note += f", and {tokens / GIGABYTE:.2f} GB of Swin tokens on {device}"
    host = 2 * replay + tokens * (device.type == "cpu")  # saving makes a copy
    needs = [("memory", host, psutil.virtual_memory().available)]
    if device.type == "cuda":
        needs.append(("GPU memory", tokens, torch.cuda.mem_get_info(device)[0]))
    for kind, needed, free in needs:
        if needed > free:
            raise InputError(
                f"REPLAY_SIZE={settings.REPLAY_SIZE} needs {needed / GIGABYTE:.1f} GB of {kind}, "
                f"and {free / GIGABYTE:.1f} GB is free"
            )
    return note
