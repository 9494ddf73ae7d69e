"""A pretraining run: rounds of episodes on every core, and a PPO update for each."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import torch

from core_sim.errors import InputError
from core_sim.files import header
from core_sim.maps import Map
from core_sim.settings import Settings
from learner.algorithms.ppo import PPO
from learner.data.prior_rollout import Practice, Weights, play_prior, practise
from learner.folders import weights_of
from learner.networks.prior import Prior
from learner.training.curriculum import Curriculum, report
from learner.training.domain_randomization import draw_maps, randomize
from learner.training.logs import Logs
from learner.weights import Stored, new_sac, read_run, save_state, save_weights

KIND, VERSION = "pretraining", 2
STATE = "pretraining.safetensors"
FIRST_ROUNDS, MOST_FIRST_EPISODES = 8, 1024  # flown before the first update

Round = Iterator[Practice | None]


@dataclass
class Progress:
    decisions: int = 0
    episodes: int = 0
    seconds: float = 0.0
    validated_at: int = 0  # decisions


@dataclass
class Pretrainer:
    folder: Path  # <out>/train/<timestamp>
    ppo: PPO
    sources: list[str]  # the MAPS that it trains on
    maps: Sequence[Map]
    rng: np.random.Generator
    progress: Progress = field(default_factory=Progress)

    def __post_init__(self) -> None:
        self.settings = self.ppo.settings
        self.flying: list[Round] = []
        self.sac = new_sac(self.settings, torch.device("cpu"))
        # So warm that SAC leaves the prior alone until its critic has learned something.
        self.sac.log_temperatures.data.zero_()

    def begin(self, weights: Stored | None, pool: Executor) -> None:
        """Start from the prior in a weights file, or else from a copy of the teacher's choices."""
        count = min(FIRST_ROUNDS * self.settings.PRETRAIN_EPISODES, MOST_FIRST_EPISODES)
        if weights:
            with weights.blame():
                prior = Prior(weights.prior_settings()["PRIOR_WIDTH"])
                prior.load_state_dict(weights.under("actor.prior."))
            episodes = _landed(self._launch(prior.arrays(), count, pool))
            self.ppo.inherit(prior, episodes)
        else:
            self.ppo.imitate(episodes := _landed(self._launch(None, count, pool)))
        self.ppo.begin(episodes)

    def train_round(self, curriculum: Curriculum, logs: Logs, pool: Executor) -> None:
        """The next round is launched first, so that the cores fly on during this one's update."""
        began, settings, progress = time.monotonic(), self.settings, self.progress
        while len(self.flying) < 2:
            weights = self.ppo.prior.arrays()
            self.flying.append(self._launch(weights, settings.PRETRAIN_EPISODES, pool))
        episodes = _landed(self.flying.pop(0))
        logs.note(self.ppo.update(episodes))
        for episode in episodes:
            logs.note_episode("train", "all", episode.metrics)
        progress.episodes += len(episodes)
        progress.decisions += sum(episode.metrics.decisions for episode in episodes)
        if progress.decisions - progress.validated_at >= settings.PRETRAIN_VALIDATION_GAP:
            verdicts = curriculum.validate(partial(play_prior, self.ppo.average.arrays()))
            report(verdicts, progress.decisions, logs)
            progress.validated_at = progress.decisions
        progress.seconds += time.monotonic() - began
        logs.write(progress.decisions)

    def save(self) -> None:
        content = {
            "settings": self.settings.model_dump(),
            "sources": self.sources,
            "random": self.rng.bit_generator.state,
            "progress": asdict(self.progress),
        }
        save_state(self.folder / STATE, self.ppo.state_dict(), header(KIND, VERSION, content))
        self.sac.average.prior.load_state_dict(self.ppo.average.state_dict())
        save_weights(self.sac, weights_of(self.folder), {"pretraining": asdict(self.progress)})

    def _launch(self, weights: Weights | None, count: int, pool: Executor) -> Round:
        settings, rng = self.settings, self.rng
        variants = [randomize(site, settings, rng) for site in draw_maps(self.maps, count, rng)]
        return pool.map(partial(practise, weights), variants, chunksize=4)


def _landed(flights: Round) -> list[Practice]:
    episodes = [episode for episode in flights if episode]
    if not episodes:
        raise InputError("the maps are so small that the launch scan explores them")
    return episodes


def read_state(folder: Path) -> Stored:
    return read_run(folder / STATE, KIND, VERSION, "learner.pretrain")


def resume(stored: Stored, settings: Settings, sources: list[str], maps: list[Map]) -> Pretrainer:
    """All but Adam's moments, which a few rounds restore."""
    ppo, rng = PPO(settings), np.random.default_rng()
    with stored.blame():
        ppo.load_state_dict(stored.tensors)
        rng.bit_generator.state = stored.content["random"]
        progress = Progress(**stored.content["progress"])
    return Pretrainer(stored.path.parent.resolve(), ppo, sources, maps, rng, progress)
