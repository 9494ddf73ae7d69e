"""Double Q-learning with a target network and a decaying epsilon."""

from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch

from core_sim.errors import InputError
from learner.dqn.network import Dueling, load_network, save_network
from learner.dqn.replay import Batch, Replay
from learner.dqn.settings import DQNSettings
from learner.dqn.task import Task
from learner.folders import weights_of


class DQN:
    def __init__(
        self, task: Task, settings: DQNSettings, seed: int, init_from: Path | None = None
    ) -> None:
        torch.manual_seed(seed)
        torch.set_num_threads(1)  # the network is too small to share out
        self.task, self.settings, self.rng = task, settings, np.random.default_rng(seed)
        views = task.views()
        self.network = (
            load_network(init_from, task.identity)
            if init_from
            else Dueling(views.shape[-1], settings.DQN_WIDTH, task.choices)
        )
        self.target = deepcopy(self.network)
        self.optimiser = torch.optim.Adam(self.network.parameters(), fused=True)
        self.replay = Replay(views, settings)
        self.steps, self.updates, self.samples_owed = 0, 0, 0.0

    def advance(self, share_done: float) -> Mapping[str, float]:
        """Step every episode once, and make the updates that those steps pay for."""
        settings = self.settings
        epsilon = np.interp(share_done, (0, settings.DQN_EPSILON_SHARE), settings.DQN_EPSILON)
        actions = self.network.act(views := self.task.views())
        explores = self.rng.random(actions.shape) < epsilon
        actions = np.where(
            explores, self.rng.integers(self.task.choices, size=actions.shape), actions
        )
        self.replay.add(views, actions, result := self.task.step(actions))
        self.steps += len(actions)
        figures = {"epsilon": float(epsilon), "reward": float(result.rewards.mean())}

        if self.replay.added > settings.DQN_RETURN_STEPS:
            self.samples_owed += settings.DQN_SAMPLES_PER_STEP * len(actions)
        self.optimiser.param_groups[0]["lr"] = settings.DQN_LEARNING_RATE * (1 - share_done)
        while self.samples_owed >= settings.DQN_BATCH_SIZE:
            self.samples_owed -= settings.DQN_BATCH_SIZE
            figures["loss"] = self.update(self.replay.sample(self.rng))
        return figures

    def update(self, batch: Batch) -> float:
        with torch.no_grad():
            best = self.network(batch.later_views).argmax(-1, keepdim=True)
            later = self.target(batch.later_views).gather(-1, best).sum((1, 2))
        values = self.network(batch.views).gather(-1, batch.actions[..., None]).sum((1, 2))
        # Squared, not Huber: a rare loss of a drone or a game must count at its full size.
        errors = values - batch.returns - batch.discounts * later
        loss = errors.square().sum() / self.settings.DQN_BATCH_SIZE
        if not loss.isfinite():
            raise InputError("training diverged: lower DQN_LEARNING_RATE or DQN_REWARD_SCALE")
        self.optimiser.zero_grad()
        loss.backward()
        limit = self.settings.DQN_MAX_GRADIENT_NORM
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), limit, foreach=True)
        self.optimiser.step()
        self.updates += 1
        if self.updates % self.settings.DQN_TARGET_GAP == 0:
            self.target.load_state_dict(self.network.state_dict())
        return loss.item()

    def save(self, folder: Path, best: bool) -> Path:
        settings = self.settings.model_dump(exclude={"MAP_FOLDER"})  # weights get published
        content = {"task": self.task.identity, "settings": settings, "steps": self.steps}
        for name in ("policy", "best") if best else ("policy",):
            save_network(self.network, weights_of(folder, name), content)
        return weights_of(folder, "best")
