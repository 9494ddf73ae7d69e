"""The arena as the DQN's task, and matches between players."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from core_sim.arena.env import BLUE, RED
from core_sim.arena.games import Games, Outcome
from core_sim.arena.opponents import OPPONENTS
from core_sim.arena.settings import ArenaSettings
from core_sim.arena.views import views
from core_sim.arrays import Floats, Ints
from learner.dqn.task import Result

Player = Callable[[Games, int], Ints]  # the actions of one team in every game
IDENTITY = {"task": "arena"}
JOINT = np.array([16, 1])  # from the robots' actions to the team's


class ArenaTask:
    identity, choices = IDENTITY, 16

    def __init__(self, seeds: Ints, opponents: Sequence[str], settings: ArenaSettings) -> None:
        self.games = Games(seeds, settings)
        self.opponents = np.resize(opponents, len(seeds))
        self.names = sorted(set(opponents))

    def views(self) -> Floats:
        return views(self.games.observe())

    def step(self, actions: Ints) -> Result:
        red = sum(
            (self.opponents == name) * OPPONENTS[name](self.games, RED) for name in self.names
        )
        rewards = self.games.step(actions @ JOINT, np.asarray(red))[:, BLUE]
        outcomes = self.games.state["outcome"].copy()
        self.games.restart_finished()
        truncated = outcomes == Outcome.TIME_UP
        terminated = (outcomes != Outcome.PLAYING) & ~truncated
        return Result(rewards, np.ones(len(rewards)), terminated, truncated)


def as_player(act: Callable[[Floats], Ints]) -> Player:
    return lambda games, team: act(views(games.observe(), team)) @ JOINT


def play(games: Games, blue: Player, red: Player) -> Iterator[Floats]:
    """Play every game to its end, giving blue's rewards after each step."""
    while (games.state["outcome"] == Outcome.PLAYING).any():
        yield games.step(blue(games, BLUE), red(games, RED))[:, BLUE]
