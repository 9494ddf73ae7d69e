"""Steps several episodes at once and turns them into transitions. It reads no file.

The learner sends maps and actions, so the same collector serves in its process and under Ray.
"""

import math
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from core_sim.environment import Action, Environment, Outcome
from core_sim.maps import Map
from core_sim.metrics import Metrics
from core_sim.privileged import observe_privileged
from core_sim.settings import Settings
from core_sim.trace import make_trace
from learner.data.table import Sample, Table, pack, typed

if TYPE_CHECKING:
    from learner.data.teachers import Teacher


class EpisodeSpec(NamedTuple):
    site: Map
    settings: Settings
    seed: int
    record: bool = False


@dataclass
class Episode:
    site: Map
    metrics: Metrics
    rewards: dict[str, float]  # each term's total, per drone
    transitions: Table | None  # None if it ended before any decision
    trace: dict[str, Any] | None


class Collected(NamedTuple):
    waiting: Table | None  # the decisions that the next step must answer, in order
    episodes: list[Episode]  # those that ended
    restarted: bool


class Collector:
    def __init__(self, teacher: "Teacher | None" = None) -> None:
        self.teacher = teacher
        self.rollouts: list[Rollout] = []

    def __call__(
        self, actions: list[Action], specs: list[EpisodeSpec], teach: bool = False
    ) -> Collected:
        """Answer the waiting decisions, and begin new episodes."""
        restarted = bool(actions) and not self.rollouts  # its process died, with those episodes
        for rollout, action in zip(self.rollouts, actions, strict=not restarted):
            rollout.step(action)
        rollouts = self.rollouts + [Rollout(spec) for spec in specs]
        self.rollouts = [rollout for rollout in rollouts if not rollout.env.done]
        waiting = [rollout.observe(self.teacher if teach else None) for rollout in self.rollouts]
        ended = [rollout.finish() for rollout in rollouts if rollout.env.done]
        return Collected(Table.of(waiting) if waiting else None, ended, restarted)


class Rollout:
    def __init__(self, spec: EpisodeSpec) -> None:
        self.env = Environment(spec.site, spec.settings, seed=spec.seed, record=spec.record)
        # Per drone: its decisions, and what each has earned.
        self.samples: list[list[Sample]] = [[] for _ in range(self.env.drones)]
        self.outcomes: list[list[Outcome]] = [[] for _ in range(self.env.drones)]

    def observe(self, teacher: "Teacher | None" = None) -> Sample:
        env, observation = self.env, self.env.observe()
        wanted = env.settings.USE_PRIVILEGED_CRITIC
        privileged = observe_privileged(env, observation) if wanted else None
        self.sample = pack(observation, env.settings, privileged)
        if env.settings.IMITATION_DECISIONS:
            labels = np.zeros((len(env.graph.viewpoints), 2))
            if teacher:
                logits, labels[:, 1] = teacher(env, observation)
                labels[:, 0] = logits - logits.max()  # where half precision is finest
            self.sample |= typed(labels=labels)
        return self.sample

    def step(self, action: Action) -> None:
        taken = typed(viewpoint=action.viewpoint, heading=action.heading)
        self.samples[self.env.drone].append(self.sample | taken)
        for outcome in self.env.step(action):
            self.outcomes[outcome.drone].append(outcome)

    def finish(self) -> Episode:
        env, metrics, samples = self.env, self.env.metrics(), []
        terms: Counter[str] = Counter()
        for decisions, outcomes in zip(self.samples, self.outcomes, strict=True):
            results = returns(outcomes, metrics.success, env.settings)
            samples += [sample | result for sample, result in zip(decisions, results, strict=True)]
            for outcome in outcomes:
                terms.update(outcome.terms)
        return Episode(
            site=env.map,
            metrics=metrics,
            rewards={name: total / env.drones for name, total in terms.items()},
            transitions=Table.of(samples) if samples else None,
            trace=make_trace(env, "training") if env.recorder else None,
        )


def present_value(outcome: Outcome, discount: float) -> float:
    """A decision's reward at its start: success comes at its end, and the rest evenly over it."""
    decay, bonus = outcome.seconds * math.log(discount), outcome.terms["success"]
    mean_discount = math.expm1(decay) / decay if decay else 1
    return (outcome.reward - bonus) * mean_discount + bonus * math.exp(decay)


def returns(outcomes: list[Outcome], success: bool, settings: Settings) -> list[Sample]:
    """For each of a drone's decisions, its reward up to the one that lies `ahead` decisions on.

    Success is terminal. Running out of time is not, so the last decision is then only a successor.
    """
    end, results = len(outcomes) if success else len(outcomes) - 1, []
    for first in range(len(outcomes)):
        later = min(first + settings.RETURN_STEPS, end)
        reward, discount = 0.0, 1.0
        for outcome in outcomes[first:later]:
            reward += discount * present_value(outcome, settings.DISCOUNT)
            discount *= settings.DISCOUNT**outcome.seconds
        goes_on = later < len(outcomes)
        discount, ahead = discount * goes_on, (later - first) * goes_on
        results.append(typed(reward=reward, discount=discount, complete=later > first, ahead=ahead))
    return results
