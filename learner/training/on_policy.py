"""A run of PPO on the prior: workers fly rounds of whole episodes, and each round is an update."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import nn

from core_sim.environment import Environment
from core_sim.errors import InputError
from learner.algorithms.ppo import PPO
from learner.data.prior_rollout import PriorEpisode, fly_all
from learner.networks.actor import Actor
from learner.networks.prior import Prior, play_prior
from learner.networks.swin import new_swin
from learner.training.domain_randomization import draw_maps, randomize
from learner.training.loop import Loop
from learner.training.run import Run
from learner.weights import Stored

FIRST_ROUNDS, MOST_FIRST_EPISODES = 8, 1024  # flown before the first update


class OnPolicyRun(Run):
    kind, rate_setting = "pretraining", "PRETRAIN_LEARNING_RATE"
    algorithm: PPO

    def build(self, stored: Stored | None) -> None:
        settings = self.settings
        torch.set_num_threads(1)  # each core has its own worker
        if stored and not stored.settings().USE_PRIOR:
            raise InputError(f"{stored.path}: these weights have no prior")
        if stored and (width := stored.settings().PRIOR_WIDTH) > settings.PRIOR_WIDTH:
            raise InputError(f"{stored.path}: PRIOR_WIDTH is {width} there, and can only grow")
        self.algorithm, self.actor = PPO(settings), Actor(settings, new_swin(settings))
        self.validation_gap = settings.PRETRAIN_VALIDATION_GAP
        self.rounds: list[list[Any]] = []  # the tickets of those in flight

    def make_job(self) -> Callable[..., Any]:
        return fly_all

    def begin(self, weights: Stored | None) -> None:
        """Start from the prior in a weights file, or else from a copy of the teacher's choices."""
        prior = None
        if weights:
            with weights.blame():
                prior = Prior(weights.settings().PRIOR_WIDTH)
                prior.load_state_dict(weights.under("actor.prior."))
        count = min(FIRST_ROUNDS * self.settings.PRETRAIN_EPISODES, MOST_FIRST_EPISODES)
        self.algorithm.begin(self._land(self._launch(prior, count)), prior)

    def advance(self, loop: Loop) -> None:
        """The next round is launched first, so that the workers fly on during this one's update."""
        while len(self.rounds) < 2:
            self.rounds.append(self._launch(self.algorithm.prior, self.settings.PRETRAIN_EPISODES))
        size = self.workers.size
        if len(self.workers.ready(self.rounds[0], least=size)) < size:
            return
        episodes = self._land(self.rounds.pop(0))
        loop.logs.note(self.algorithm.update(episodes))
        for episode in episodes:
            loop.logs.note_episode("train", "all", episode.metrics)
        self.progress.updates += 1
        self.progress.episodes += len(episodes)
        self.progress.decisions += sum(episode.metrics.decisions for episode in episodes)

    def play(self, envs: Sequence[Environment], stop: Callable[[], bool]) -> None:
        play_prior(self.algorithm.average.arrays(), envs, stop)

    def published(self) -> nn.Module:
        self.actor.prior.load_state_dict(self.algorithm.average.state_dict())
        return nn.ModuleDict({"actor": self.actor})

    def _launch(self, prior: Prior | None, count: int) -> list[Any]:
        """Each worker gets a stretch of the round, so its order does not depend on their number."""
        sites = draw_maps([m for tier in self.curriculum.train for m in tier], count, self.rng)
        specs = [randomize(site, self.settings, self.rng) for site in sites]
        size, weights = self.workers.size, prior.arrays() if prior else None
        shares = (specs[k * count // size : (k + 1) * count // size] for k in range(size))
        return [self.workers.submit(k, weights, share) for k, share in enumerate(shares)]

    def _land(self, tickets: list[Any]) -> list[PriorEpisode]:
        if episodes := [episode for ticket in tickets for episode in self.workers.result(ticket)]:
            return episodes
        raise InputError("the maps are so small that the launch scan explores them")
