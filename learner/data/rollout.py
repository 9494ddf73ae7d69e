"""Steps several episodes at once and turns them into transitions. It needs no torch and no files.

The learner sends maps and actions, so the same collector serves in its process and under Ray.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from core_sim.environment import Action, Environment
from core_sim.maps import Map
from core_sim.metrics import Metrics
from core_sim.privileged import observe_privileged
from core_sim.settings import Settings
from core_sim.trace import make_trace
from learner.data.table import Sample, Table, pack


@dataclass(frozen=True)
class Assignment:
    map: Map
    tier: str
    settings: Settings
    seed: int
    record: bool = False


@dataclass
class Episode:
    tier: str
    metrics: Metrics
    rewards: dict[str, float]  # each term's total, per drone
    transitions: Table | None  # None if it ended before any decision
    trace: dict[str, Any] | None


@dataclass
class Harvest:
    waiting: Table | None  # the decisions that the next step must answer, in order
    episodes: list[Episode]  # those that ended


class Collector:
    def __init__(self) -> None:
        self.rollouts: list[Rollout] = []

    def step(self, actions: list[Action], assignments: list[Assignment]) -> Harvest:
        """Answer the waiting decisions, and begin new episodes."""
        for rollout, action in zip(self.rollouts, actions, strict=True):
            rollout.step(action)
        rollouts = self.rollouts + [Rollout(assignment) for assignment in assignments]
        self.rollouts = [rollout for rollout in rollouts if not rollout.env.done]
        waiting = [rollout.observe() for rollout in self.rollouts]
        return Harvest(
            waiting=Table.of(waiting) if waiting else None,
            episodes=[rollout.finish() for rollout in rollouts if rollout.env.done],
        )


@dataclass
class Step:
    sample: Sample
    reward: float = 0.0
    seconds: float = 0.0


@dataclass
class Rollout:
    assignment: Assignment
    terms: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        job = self.assignment
        self.env = Environment(job.map, job.settings, seed=job.seed, record=job.record)
        self.steps: list[list[Step]] = [[] for _ in range(self.env.drones)]

    def observe(self) -> Sample:
        env, observation = self.env, self.env.observe()
        wanted = env.settings.USE_PRIVILEGED_CRITIC
        privileged = observe_privileged(env, observation) if wanted else None
        self.sample = pack(observation, env.settings, privileged)
        return self.sample

    def step(self, action: Action) -> None:
        taken = {"viewpoint": np.array(action.viewpoint), "heading": np.array(action.heading, "f4")}
        self.steps[self.env.drone].append(Step(self.sample | taken))
        for outcome in self.env.step(action):
            step = self.steps[outcome.drone][-1]
            step.reward, step.seconds = outcome.reward, outcome.seconds
            self.terms.update(outcome.terms)

    def finish(self) -> Episode:
        env, metrics = self.env, self.env.metrics()
        samples = [
            sample
            for steps in self.steps
            for sample in returns(steps, metrics.success, env.settings)
        ]
        return Episode(
            tier=self.assignment.tier,
            metrics=metrics,
            rewards={name: total / env.drones for name, total in self.terms.items()},
            transitions=Table.of(samples) if samples else None,
            trace=make_trace(env, "training") if env.recorder else None,
        )


def example_transitions(settings: Settings) -> Table:
    """A table with the fields, types and widths that these settings give."""
    hall = Map.of("example", np.ones((20, 20), bool), (0, 0))
    small = settings.replace(SENSOR_RANGE=4 * settings.CELL_SIZE, SUCCESS_RATE=1, DRONES=2)
    rollout = Rollout(Assignment(hall, "easy", small, seed=0))
    rollout.observe()
    rollout.step(Action(0, 0))
    return Table.of(returns(rollout.steps[0], False, settings))


def returns(steps: list[Step], success: bool, settings: Settings) -> list[Sample]:
    """One drone's samples, each with its reward up to the decision that lies `ahead` samples on.

    Success is terminal. Running out of time is not, so the last decision is then only a successor.
    """
    end, samples = len(steps) if success else len(steps) - 1, []
    for first, step in enumerate(steps):
        later = min(first + settings.RETURN_STEPS, end)
        reward, discount = 0.0, 1.0
        for between in steps[first:later]:
            reward += discount * between.reward
            discount *= settings.DISCOUNT**between.seconds
        terminal = later == len(steps)
        outcome = {
            "reward": np.array(reward, np.float32),
            "discount": np.array(0 if terminal else discount, np.float32),
            "complete": np.array(later > first, np.float32),
            "ahead": np.array(0 if terminal else later - first),
        }
        samples.append(step.sample | outcome)
    return samples
