"""PPO for the prior. Its one aim is the episode's completion time, and its unit the second."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

from core_sim.arrays import Floats
from core_sim.settings import Settings
from learner.algorithms.averaging import WeightAverage, polynomial_rate
from learner.data.prior_rollout import VALUE_FEATURES, PriorEpisode, joined
from learner.networks.prior import AREAS, Prior, area_logits, scorer_inputs, scores

CLIP = 0.2
MINIBATCHES = 4  # gradient steps for each round of episodes
IMITATION_MINIBATCHES, IMITATION_PASSES = 128, 6
AREA_BATCH, AREA_RATE = 512, 1e-3
VALUE_WIDTH, VALUE_BATCH, VALUE_RATE = 96, 256, 5e-4
TYPICAL_SECONDS = 200.0  # of an episode
SETTLING = 100  # rounds, after which the learning rate falls with their square root
RECENCY = 1.5  # the average weighs a round by its number to this power


@dataclass
class Decisions:
    inputs: Tensor  # the decisions' rows, end to end, with the area head's output
    slivers: Tensor
    counts: Tensor
    choices: Tensor
    logs: Tensor  # of the choices' probabilities, when they were made

    @classmethod
    def of(cls, episodes: Sequence[PriorEpisode], prior: Prior) -> "Decisions":
        contested = (episode.contested for episode in episodes)
        features, close_ups, slivers, counts, choices, logs, _ = _tensors(contested)
        pieces = zip(features.split(AREA_BATCH), close_ups.split(AREA_BATCH), strict=True)
        weights = prior.state_dict()
        inputs = torch.cat([scorer_inputs(weights, *piece) for piece in pieces])
        return cls(inputs, slivers, counts, choices, logs)

    def under(self, prior: Prior) -> tuple[Tensor, Tensor, Tensor]:
        """Per decision: its choice's log probability, the entropy, and the chance of a sliver."""
        real = torch.arange(int(self.counts.max())) < self.counts[:, None]
        logits = scores(prior.state_dict(keep_vars=True), self.inputs)
        logits = torch.full(real.shape, -torch.inf).masked_scatter(real, logits)
        policy = Categorical(logits=logits, validate_args=False)
        to_sliver = (policy.probs * real.masked_scatter(real, self.slivers)).sum(1)
        return policy.log_prob(self.choices), policy.entropy(), to_sliver


class ValueNetwork(nn.Module):
    """The seconds that an episode has left, from its true state."""

    def __init__(self) -> None:
        super().__init__()
        width = VALUE_WIDTH
        self.direct = nn.Linear(2 * VALUE_FEATURES, 1)
        self.deep = nn.Sequential(
            nn.Linear(2 * VALUE_FEATURES, width), nn.SiLU(),
            nn.Linear(width, width), nn.SiLU(),
            nn.Linear(width, 1),
        )  # fmt: skip

    def forward(self, value_inputs: Tensor) -> Tensor:
        inputs = torch.cat([value_inputs.log1p() / 2 - 1, (value_inputs / 50).log1p()], 1)
        return 50 * (self.direct(inputs) + self.deep(inputs)).squeeze(1).exp()


class PPO(nn.Module):
    """`prior` explores and learns; `average`, the mean of its recent weights, is the result."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings, self.updates = settings, 0
        self.prior, self.value = Prior(settings.PRIOR_WIDTH), ValueNetwork()
        self.average = copy.deepcopy(self.prior)
        self.prior_average = WeightAverage(self.average, self.prior)
        self.optimisers = self.policy_optimiser, self.area_optimiser, self.value_optimiser = (
            torch.optim.Adam(self.prior.scorer.parameters(), betas=(0.9, 0.98)),
            torch.optim.AdamW(self.prior.area_head.parameters(), AREA_RATE, fused=True),
            torch.optim.Adam(self.value.parameters(), VALUE_RATE, fused=True),
        )

    def begin(self, episodes: Sequence[PriorEpisode], start: Prior | None) -> None:
        """Go on from the prior that flew these episodes, or else copy the teacher that did."""
        if start:
            self.prior.whiten(Decisions.of(episodes, start).inputs)
            self.prior.inherit(start)
        else:
            self._imitate(episodes)
        self.average.load_state_dict(self.prior.state_dict())
        lefts = [episode.metrics.completion_time - episode.times for episode in episodes]
        for _ in range(8):
            self._fit_value(episodes, lefts)

    def _imitate(self, episodes: Sequence[PriorEpisode]) -> None:
        """Learn the areas, fit the inputs' scales, and copy the teacher's choices loosely."""
        for _ in range(2):
            self._fit_area_head(episodes)
        parts = self._minibatches(episodes, IMITATION_MINIBATCHES)
        self.prior.whiten(torch.cat([part.inputs for part in parts]))
        optimiser = torch.optim.Adam(self.prior.scorer.parameters(), 5e-3)
        for part in parts * IMITATION_PASSES:
            logs, entropy, _ = part.under(self.prior)
            _descend(optimiser, -(logs + 0.5 * entropy).mean())

    def update(self, episodes: Sequence[PriorEpisode]) -> dict[str, float]:
        """One pass over episodes that `prior` has lately flown."""
        settings, parts = self.settings, self._minibatches(episodes, MINIBATCHES)
        lefts, advantages = zip(*(self._advantages(episode) for episode in episodes), strict=True)
        rate = settings.PRETRAIN_LEARNING_RATE / (1 + self.updates / SETTLING) ** 0.5
        self.policy_optimiser.param_groups[0]["lr"] = rate
        for k, part in enumerate(parts):
            saved = torch.from_numpy(np.concatenate(advantages[k::MINIBATCHES]))
            saved -= saved.mean()
            logs, entropy, to_sliver = part.under(self.prior)
            ratio = (logs - part.logs).exp()
            gain = torch.minimum(ratio * saved, ratio.clamp(1 - CLIP, 1 + CLIP) * saved)
            # Slivers are best left, as success needs only SUCCESS_RATE. The returns do not show it:
            # it gains nothing to pass a sliver once and come back for it.
            gain = gain - settings.PRETRAIN_SLIVER_COST * to_sliver
            loss = -(gain + settings.PRETRAIN_TEMPERATURE * entropy).mean()
            _descend(self.policy_optimiser, loss)
        errors = {
            "loss/value": self._fit_value(episodes, lefts),
            "loss/area": self._fit_area_head(episodes),
        }
        self.updates += 1
        self.prior_average.update(polynomial_rate(self.updates, RECENCY))
        return errors | {
            "loss/advantage_spread": float(saved.std(correction=0)),
            "loss/divergence": float((ratio - 1 - ratio.log()).mean().detach()),
            "loss/slivers": float(to_sliver.mean().detach()),
            "entropy/viewpoint": float(entropy.mean().detach()),
        }

    @torch.no_grad()
    def _advantages(self, episode: PriorEpisode) -> tuple[Floats, Floats]:
        """The time left at each checkpoint, as a λ-return; and the seconds each choice saved."""
        times, end = episode.times, episode.metrics.completion_time
        values = times + self.value(torch.from_numpy(episode.value_inputs)).numpy()
        trust = np.exp(-np.diff(times) / self.settings.PRETRAIN_HORIZON).tolist()
        ends = [end]
        for later, weight in zip(values[:0:-1].tolist(), trust[::-1], strict=True):
            ends.append(later + weight * (ends[-1] - later))
        returns = np.array(ends[::-1], np.float32)
        # A long episode's seconds count for less, as they are a smaller share of it, and noisier.
        advantages = (values - returns) * np.sqrt(TYPICAL_SECONDS / (values[0] + 1))
        return returns - times, advantages[episode.contested.checkpoints]

    def _fit_value(self, episodes: Sequence[PriorEpisode], lefts: Sequence[Floats]) -> float:
        pairs = zip((episode.value_inputs for episode in episodes), lefts, strict=True)
        (value_inputs, targets), errors = _tensors(pairs), []
        for rows in torch.randperm(len(targets)).split(VALUE_BATCH):
            seconds = self.value(value_inputs[rows])
            error = ((seconds - targets[rows]) / (seconds.detach() + 50)).square().mean()
            _descend(self.value_optimiser, error)
            errors.append(error.item())
        return float(np.mean(errors))

    def _fit_area_head(self, episodes: Sequence[PriorEpisode]) -> float:
        features, close_ups, areas = _tensors(episode.area_samples for episode in episodes)
        truth, errors = (areas[:, None] < torch.tensor(AREAS)).float(), []
        for rows in torch.randperm(len(truth)).split(AREA_BATCH):
            logits = area_logits(
                self.prior.state_dict(keep_vars=True), features[rows], close_ups[rows]
            )
            error = nn.functional.binary_cross_entropy_with_logits(logits, truth[rows])
            _descend(self.area_optimiser, error)
            errors.append(error.item())
        return float(np.mean(errors))

    def _minibatches(self, episodes: Sequence[PriorEpisode], most: int) -> list[Decisions]:
        parts = (episodes[k::most] for k in range(min(most, len(episodes))))
        return [Decisions.of(part, self.prior) for part in parts]


def _tensors(records: Iterable[Sequence[Any]]) -> list[Tensor]:
    return [torch.from_numpy(column) for column in joined(records)]


def _descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    if not loss.isfinite():
        raise FloatingPointError("a loss is not finite")
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
