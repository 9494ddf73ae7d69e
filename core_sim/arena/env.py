"""One game as a Gymnasium environment. The agent is blue."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from core_sim.arena.games import Games, Outcome
from core_sim.arena.opponents import OPPONENTS
from core_sim.arena.settings import ArenaSettings
from core_sim.arrays import Floats
from core_sim.errors import InputError
from core_sim.settings import load_section

BLUE, RED = 0, 1
OUTCOMES = tuple(Outcome)


class ArenaEnv(gymnasium.Env[Floats, np.int64]):
    def __init__(self, settings: ArenaSettings | None = None, opponent: str = "script") -> None:
        if opponent not in OPPONENTS:
            raise InputError(f"unknown opponent {opponent!r}: choose from {', '.join(OPPONENTS)}")
        self.settings, self.opponent = settings or load_section(ArenaSettings), OPPONENTS[opponent]
        self.observation_space = spaces.Box(-1, 1, (30,), np.float32)
        self.action_space = spaces.Discrete(256)
        self._action = np.zeros(1, np.int64)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        self.games = Games(self.np_random.integers(2**63, size=1), self.settings)
        self._outcome = self.games.state["outcome"]
        return self.games.observe()[0], {}

    def step(self, action: int | np.int64) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        self._action[0] = action
        reward = self.games.step(self._action, self.opponent(self.games, RED)).item(BLUE)
        outcome = OUTCOMES[self._outcome.item()]
        truncated = outcome is Outcome.TIME_UP
        terminated = outcome is not Outcome.PLAYING and not truncated
        return self.games.observe()[0], reward, terminated, truncated, {"outcome": outcome}
