"""Tabular Q-learning."""

import random
import shutil
from collections.abc import Mapping
from pathlib import Path

from core_sim.patrol.rules import Patrol
from learner.patrol.settings import Settings
from learner.patrol.table import Table

STEPS_AT_A_TIME = 500


class QLearning:
    def __init__(self, table: Table, path: Path, settings: Settings, seed: int) -> None:
        self.table, self.path, self.settings, self.steps = table, path, settings, 0
        self.rng = random.Random(seed)
        self.patrol = self._new_episode()

    def advance(self, share_done: float) -> Mapping[str, float]:
        settings, rows, actions, rng = self.settings, self.table.rows, self.table.actions, self.rng
        rate = settings.PATROL_LEARNING_RATE * (1 - share_done) ** settings.PATROL_RATE_DECAY
        unit, earned = settings.PATROL_DISCOUNT_TIME, 0.0
        row = rows[self.patrol.state]
        for _ in range(STEPS_AT_A_TIME):
            greedy = rng.random() < settings.PATROL_GREEDY
            action = row.argmax() if greedy else rng.randrange(len(actions))
            began, reward = self.patrol.time, self.patrol.step(actions[action])
            span = (self.patrol.time - began) / unit if unit else 1
            later = rows[self.patrol.state]  # a final state's row is never updated, so it stays 0
            target = reward + settings.PATROL_DISCOUNT**span * later.item(later.argmax())
            row[action] += rate * (target - row.item(action))
            row, earned = later, earned + reward
            if self.patrol.done:
                self.patrol = self._new_episode()
                row = rows[self.patrol.state]
        self.steps += STEPS_AT_A_TIME
        return {"reward": earned / STEPS_AT_A_TIME, "learning_rate": rate, "states": len(rows)}

    def save(self, folder: Path, best: bool) -> Path:
        if not self.steps and self.path.exists():  # "better" is by this run's settings alone
            shutil.copyfile(self.path, folder / f"initial_{self.path.name}")
        if best:  # so going on with a table cannot spoil it
            self.table.save(self.path)
        return self.path

    def _new_episode(self) -> Patrol:
        return Patrol(self.table.site, self.settings, self.rng.randrange(2**62, 2**63))
