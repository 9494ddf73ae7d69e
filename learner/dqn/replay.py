"""The latest steps of every episode, in rings, so that each view is stored once."""

from typing import NamedTuple

import numpy as np
import psutil
import torch
from torch import Tensor

from core_sim.arrays import Floats, Ints
from core_sim.errors import InputError
from learner.dqn.settings import DQNSettings
from learner.dqn.task import Result


class Batch(NamedTuple):
    views: Tensor
    actions: Tensor
    returns: Tensor  # the discounted rewards of DQN_RETURN_STEPS steps
    discounts: Tensor  # of what comes after those; 0 if the episode is over
    later_views: Tensor


class Replay:
    def __init__(self, views: Floats, settings: DQNSettings) -> None:
        self.settings, self.added = settings, 0
        self.rows = settings.DQN_REPLAY_SIZE // len(views)
        needed, free = self.rows * views.nbytes / 1e9, psutil.virtual_memory().available / 1e9
        if needed > free:
            raise InputError(
                f"DQN_REPLAY_SIZE={settings.DQN_REPLAY_SIZE} needs {needed:.1f} GB of memory, "
                f"and {free:.1f} GB is free"
            )
        self.views = np.zeros((self.rows, *views.shape), np.float32)
        self.actions = np.zeros(self.views.shape[:3], np.int64)
        self.rewards, self.discounts = np.zeros((2, self.rows, len(views)), np.float32)
        self.truncated = np.zeros((self.rows, len(views)), bool)

    def add(self, views: Floats, actions: Ints, result: Result) -> None:
        row = self.added % self.rows
        self.views[row], self.actions[row], self.truncated[row] = views, actions, result.truncated
        self.rewards[row] = self.settings.DQN_REWARD_SCALE * result.rewards
        self.discounts[row] = self.settings.DQN_DISCOUNT**result.spans * ~result.terminated
        self.added += 1

    def sample(self, rng: np.random.Generator) -> Batch:
        """Needs more than DQN_RETURN_STEPS rows."""
        size, ahead = self.settings.DQN_BATCH_SIZE, self.settings.DQN_RETURN_STEPS
        first = rng.integers(max(self.added - self.rows, 0), self.added - ahead, size)
        episode = rng.integers(self.views.shape[1], size=size)
        returns, discounts = np.zeros(size, np.float32), np.ones(size, np.float32)
        row = first % self.rows
        for _ in range(ahead):
            # What follows a truncated step is another episode, so a return stops short of it.
            going = ~self.truncated[row, episode]
            returns += going * discounts * self.rewards[row, episode]
            discounts *= np.where(going, self.discounts[row, episode], 1)
            row = (row + going) % self.rows
        start = first % self.rows, episode
        usable = ~self.truncated[start]
        parts = self.views[start], self.actions[start], returns, discounts, self.views[row, episode]
        return Batch(*(torch.from_numpy(part[usable]) for part in parts))
