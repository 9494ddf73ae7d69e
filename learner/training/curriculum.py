"""Which episodes to train on, and when to move on to harder maps."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from core_sim.environment import Environment
from core_sim.heuristics import nearest, play
from core_sim.maps.map import TIERS, Map
from core_sim.maps.sources import some_of
from core_sim.metrics import Metrics
from core_sim.settings import Settings
from learner.data.rollout import Assignment
from learner.training.domain_randomization import check_randomization, randomize
from learner.training.logs import Logs


@dataclass
class Verdict:
    """The policy on one tier's validation maps."""

    episodes: list[Metrics]
    time_ratio: float  # its completion time over that of `nearest`; failures count in full

    @property
    def success(self) -> float:
        return float(np.mean([episode.success for episode in self.episodes]))


def report(verdicts: Mapping[str, Verdict], decisions: int, logs: Logs) -> None:
    for tier, verdict in verdicts.items():
        logs.note({f"val_{tier}/time_over_nearest": verdict.time_ratio})
        for metrics in verdict.episodes:
            logs.note_episode("val", tier, metrics)
    results = ", ".join(f"{t} {v.time_ratio:.3f} ({v.success:.0%})" for t, v in verdicts.items())
    tqdm.write(f"{decisions:,} decisions; time over nearest's (success): {results}")


class Curriculum:
    """`stage` indexes TIERS: that tier and all before it are trained on."""

    def __init__(
        self, train: Sequence[Map], validation: Sequence[Map], settings: Settings, stage: int = 0
    ) -> None:
        self.settings = settings
        self.train, held_out = _by_tier(train, settings), _by_tier(validation, settings)
        self.validation = [some_of(maps, settings.VALIDATION_MAPS) for maps in held_out]
        self.last = max(k for k in range(len(TIERS)) if self.train[k] or self.validation[k])
        self._enter(stage if settings.CURRICULUM else self.last)
        self._baselines: dict[int, float] = {}
        check_randomization(settings)

    def draw(self, rng: np.random.Generator, record: bool) -> Assignment:
        settings = self.settings
        weights = np.array([len(maps) for maps in self.train[: self.stage + 1]], float)
        if settings.CURRICULUM and weights[-1]:
            weights[:-1] *= settings.EARLIER_TIER_WEIGHT
        tier = rng.choice(len(weights), p=weights / weights.sum())
        site = self.train[tier][rng.integers(len(self.train[tier]))]
        site, world, seed = randomize(site, settings, rng)
        return Assignment(site, TIERS[tier], world, seed, record)

    def validate(self, player: Callable[[Sequence[Environment]], None]) -> dict[str, Verdict]:
        """Play the tiers reached so far, with the same launches every time; {} if cut short."""
        verdicts = {}
        for tier, maps in enumerate(self.validation[: self.stage + 1]):
            if maps:
                envs = [Environment(site, self.settings) for site in maps]
                player(envs)
                if not all(env.done for env in envs):
                    return {}
                seconds = sum(env.world.time for env in envs)
                ratio = max(seconds, 1) / max(self._baseline(tier), 1)
                verdicts[TIERS[tier]] = Verdict([env.metrics() for env in envs], ratio)
        return verdicts

    def promote(self, verdicts: dict[str, Verdict]) -> bool:
        """Move on if the present tier is mastered, and say whether it was."""
        if self.stage == self.last:
            return False
        verdict, settings = verdicts[TIERS[self.stage]], self.settings
        if (
            verdict.success < settings.PROMOTION_SUCCESS
            or verdict.time_ratio > settings.PROMOTION_TIME
        ):
            return False
        self._enter(self.stage + 1)
        return True

    def _enter(self, stage: int) -> None:
        """A tier with nothing to train or to judge on is passed."""
        usable = (k for k in range(stage, self.last) if self.train[k] and self.validation[k])
        self.stage = next(usable, self.last)

    def _baseline(self, tier: int) -> float:
        if tier not in self._baselines:
            envs = (Environment(site, self.settings) for site in self.validation[tier])
            self._baselines[tier] = sum(play(env, nearest).completion_time for env in envs)
        return self._baselines[tier]


def _by_tier(maps: Sequence[Map], settings: Settings) -> list[list[Map]]:
    return [[site for site in maps if site.tier(settings.CELL_SIZE) == tier] for tier in TIERS]
