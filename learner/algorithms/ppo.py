"""PPO for the prior. Its one aim is the episode's completion time, and its unit the second."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from core_sim.arrays import Floats
from core_sim.settings import Settings
from learner.algorithms.averaging import newest_share
from learner.data.prior_rollout import STANDING_FEATURES, Practice, joined
from learner.networks.prior import AREAS, Prior, guesses, scores, with_guesses

CLIP = 0.2
PARTS = 4  # gradient steps for each round of episodes
IMITATION_PARTS, IMITATION_PASSES = 128, 6
GUESS_BATCH, GUESS_RATE = 512, 1e-3
FORECAST_WIDTH, FORECAST_BATCH, FORECAST_RATE = 96, 256, 5e-4
TYPICAL_SECONDS = 200.0  # of an episode
SETTLING = 100  # rounds, after which the learning rate falls with their square root
RECENCY = 1.5  # the average weighs a round by its number to this power


@dataclass
class Decisions:
    inputs: Tensor  # the decisions' rows, end to end, with the prior's guesses
    counts: Tensor
    choices: Tensor
    logs: Tensor  # of the choices' probabilities, when they were made

    @classmethod
    def of(cls, episodes: Sequence[Practice], prior: Prior) -> "Decisions":
        contests = (episode.contests for episode in episodes)
        outlooks, close_ups, counts, choices, logs, _ = _tensors(contests)
        pieces = zip(outlooks.split(GUESS_BATCH), close_ups.split(GUESS_BATCH), strict=True)
        weights = prior.state_dict()
        inputs = torch.cat([with_guesses(weights, *piece) for piece in pieces])
        return cls(inputs, counts, choices, logs)

    def under(self, prior: Prior) -> tuple[Tensor, Tensor]:
        """Per decision: the log probability of its choice, and the entropy."""
        logits = scores(prior.state_dict(keep_vars=True), self.inputs)
        owner, blank = torch.repeat_interleave(self.counts), torch.zeros(len(self.counts))
        logits = logits - torch.segment_reduce(logits.detach(), "max", lengths=self.counts)[owner]
        logs = logits - blank.index_add(0, owner, logits.exp()).log()[owner]
        taken = self.counts.cumsum(0) - self.counts + self.choices
        return logs[taken], -blank.index_add(0, owner, logs.exp() * logs)


class Forecast(nn.Module):
    """The seconds that an episode has left, from its standing."""

    def __init__(self) -> None:
        super().__init__()
        width = FORECAST_WIDTH
        self.direct = nn.Linear(2 * STANDING_FEATURES, 1)
        self.deep = nn.Sequential(
            nn.Linear(2 * STANDING_FEATURES, width), nn.SiLU(),
            nn.Linear(width, width), nn.SiLU(),
            nn.Linear(width, 1),
        )  # fmt: skip

    def forward(self, standings: Tensor) -> Tensor:
        inputs = torch.cat([standings.log1p() / 2 - 1, (standings / 50).log1p()], 1)
        return 50 * (self.direct(inputs) + self.deep(inputs)).squeeze(1).exp()


class PPO(nn.Module):
    """`prior` explores and learns; `average`, the mean of its recent weights, is the result."""

    rounds: Tensor

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.prior, self.forecast = Prior(settings.PRIOR_WIDTH), Forecast()
        self.average = copy.deepcopy(self.prior)
        self.register_buffer("rounds", torch.zeros((), dtype=torch.long))
        self.optimiser = torch.optim.Adam(self.prior.scorer.parameters(), betas=(0.9, 0.98))
        self.guesser = torch.optim.AdamW(self.prior.guesser.parameters(), GUESS_RATE, fused=True)
        self.forecaster = torch.optim.Adam(self.forecast.parameters(), FORECAST_RATE, fused=True)

    def imitate(self, episodes: Sequence[Practice]) -> None:
        """Learn to guess, fit the inputs' scales, and copy the teacher's choices loosely."""
        for _ in range(2):
            self._fit_guesses(episodes)
        parts = self._parts(episodes, IMITATION_PARTS)
        self.prior.whiten(torch.cat([part.inputs for part in parts]))
        optimiser = torch.optim.Adam(self.prior.scorer.parameters(), 5e-3)
        for part in parts * IMITATION_PASSES:
            logs, entropy = part.under(self.prior)
            _descend(optimiser, -(logs + 0.5 * entropy).mean())

    def inherit(self, prior: Prior, episodes: Sequence[Practice]) -> None:
        """Go on from a prior, with the inputs' scales fitted to episodes that it has flown."""
        self.prior.whiten(Decisions.of(episodes, prior).inputs)
        self.prior.inherit(prior)

    def begin(self, episodes: Sequence[Practice]) -> None:
        """Start the average from `prior`, and the forecast from these episodes' true times."""
        self.average.load_state_dict(self.prior.state_dict())
        lefts = [e.metrics.completion_time - e.times for e in episodes]
        for _ in range(8):
            self._fit_forecast(episodes, lefts)

    def update(self, episodes: Sequence[Practice]) -> dict[str, float]:
        """One pass over episodes that `prior` has lately flown."""
        settings, parts = self.settings, self._parts(episodes, PARTS)
        lefts, savings = zip(*(self._judge(episode) for episode in episodes), strict=True)
        rate = settings.PRETRAIN_LEARNING_RATE / (1 + int(self.rounds) / SETTLING) ** 0.5
        self.optimiser.param_groups[0]["lr"] = rate
        for k, part in enumerate(parts):
            saved = torch.from_numpy(np.concatenate(savings[k::PARTS]))
            saved -= saved.mean()
            logs, entropy = part.under(self.prior)
            ratio = (logs - part.logs).exp()
            gain = torch.minimum(ratio * saved, ratio.clamp(1 - CLIP, 1 + CLIP) * saved)
            _descend(self.optimiser, -(gain + settings.PRETRAIN_TEMPERATURE * entropy).mean())
        errors = {
            "loss/forecast": self._fit_forecast(episodes, lefts),
            "loss/guesses": self._fit_guesses(episodes),
        }
        self.rounds += 1
        share = newest_share(int(self.rounds), RECENCY)
        for mean, own in zip(self.average.parameters(), self.prior.parameters(), strict=True):
            mean.data.lerp_(own.data, share)
        return errors | {
            "loss/advantage_spread": float(saved.std(correction=0)),
            "loss/divergence": float((ratio - 1 - ratio.log()).mean().detach()),
            "entropy/viewpoint": float(entropy.mean().detach()),
        }

    @torch.no_grad()
    def _judge(self, episode: Practice) -> tuple[Floats, Floats]:
        """The time left at each standing, as a λ-return; and the seconds each contest saved."""
        times, end = episode.times, episode.metrics.completion_time
        forecasts = times + self.forecast(torch.from_numpy(episode.standings)).numpy()
        trust = np.exp(-np.diff(times) / self.settings.PRETRAIN_HORIZON).tolist()
        ends = [end]
        for later, weight in zip(forecasts[:0:-1].tolist(), trust[::-1], strict=True):
            ends.append(later + weight * (ends[-1] - later))
        returns = np.array(ends[::-1], np.float32)
        # A long episode's seconds count for less, as they are a smaller share of it, and noisier.
        savings = (forecasts - returns) * np.sqrt(TYPICAL_SECONDS / (forecasts[0] + 1))
        return returns - times, savings[episode.contests.stages]

    def _fit_forecast(self, episodes: Sequence[Practice], lefts: Sequence[Floats]) -> float:
        pairs = zip((episode.standings for episode in episodes), lefts, strict=True)
        (standings, targets), errors = _tensors(pairs), []
        for rows in torch.randperm(len(targets)).split(FORECAST_BATCH):
            seconds = self.forecast(standings[rows])
            error = ((seconds - targets[rows]) / (seconds.detach() + 50)).square().mean()
            _descend(self.forecaster, error)
            errors.append(error.item())
        return float(np.mean(errors))

    def _fit_guesses(self, episodes: Sequence[Practice]) -> float:
        outlooks, close_ups, areas = _tensors(episode.lessons for episode in episodes)
        truth, errors = (areas[:, None] < torch.tensor(AREAS)).float(), []
        for rows in torch.randperm(len(truth)).split(GUESS_BATCH):
            logits = guesses(self.prior.state_dict(keep_vars=True), outlooks[rows], close_ups[rows])
            error = nn.functional.binary_cross_entropy_with_logits(logits, truth[rows])
            _descend(self.guesser, error)
            errors.append(error.item())
        return float(np.mean(errors))

    def _parts(self, episodes: Sequence[Practice], most: int) -> list[Decisions]:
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
