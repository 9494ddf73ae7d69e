"""The policy: a pointer over the candidate viewpoints, and a heading for each."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from core_sim.kernels.features import NODE_FEATURES, TRAVEL_FEATURES
from core_sim.observation import STATE_FEATURES
from core_sim.settings import Settings
from learner.networks.encoder import Encoder, Summary
from learner.networks.layers import mlp, select
from learner.networks.swin import Swin
from learner.scenes import Scene

LOG_STD_RANGE = -4.0, 1.0
# Before training, headings stray about 20 degrees from the best gain, or anywhere in the world.
FIRST_LOG_STD = {"best_gain": -1.5, "world": 0.3}


@dataclass
class Choice:
    """Per candidate (batch, k): its probability, and a sigmoid-squashed Gaussian heading."""

    probabilities: Tensor  # 0 for padding
    log_probabilities: Tensor  # 0 for padding
    mean: Tensor
    log_std: Tensor
    reference: Tensor  # the heading, in degrees, that an output of 0.5 means

    def entropy(self) -> Tensor:
        """(batch,) of the viewpoint."""
        return -(self.probabilities * self.log_probabilities).sum(1)

    def likeliest_headings(self) -> Tensor:
        return self._degrees(self.mean)

    def sample_headings(self) -> tuple[Tensor, Tensor]:
        """Reparameterised headings in degrees, and their log densities per full turn."""
        noise = torch.randn_like(self.mean)
        raw = self.mean + self.log_std.exp() * noise
        gaussian = -0.5 * noise**2 - self.log_std - 0.5 * math.log(2 * math.pi)
        return self._degrees(raw), gaussian - F.logsigmoid(raw) - F.logsigmoid(-raw)

    def _degrees(self, raw: Tensor) -> Tensor:
        return self.reference + 360 * (raw.sigmoid() - 0.5)


class Actor(nn.Module):
    def __init__(self, settings: Settings, swin: Swin) -> None:
        super().__init__()
        width = settings.EMBEDDING_DIM
        self.settings = settings
        self.encoder = Encoder(settings, swin, NODE_FEATURES + TRAVEL_FEATURES, STATE_FEATURES)
        self.summary = Summary(settings)
        self.heading = mlp(2 * width, settings.MLP_HIDDEN_DIM, 2)
        with torch.no_grad():
            for parameter in self.heading[-1].parameters():
                parameter.mul_(0.01)

    @property
    def swin(self) -> Swin:
        return self.encoder.map.swin

    @property
    def device(self) -> torch.device:
        return self.swin.palette.device

    def forward(self, scene: Scene) -> Choice:
        nodes = self.encoder(scene)
        candidates = select(nodes, scene.candidates)
        summary = self.summary(nodes, scene).expand_as(candidates)
        padding = ~scene.candidate_mask
        logits = (summary * candidates).sum(2) / math.sqrt(nodes.shape[2])
        log_probabilities = logits.masked_fill(padding, -torch.inf).log_softmax(1)

        reference = self.settings.HEADING_REFERENCE
        mean, spread = self.heading(torch.cat([summary, candidates], 2)).unbind(2)
        low, high = LOG_STD_RANGE
        offset = math.log((FIRST_LOG_STD[reference] - low) / (high - FIRST_LOG_STD[reference]))
        return Choice(
            probabilities=log_probabilities.exp(),
            log_probabilities=log_probabilities.masked_fill(padding, 0),
            mean=mean,
            log_std=low + (high - low) * (spread + offset).sigmoid(),
            reference=scene.best_headings
            if reference == "best_gain"
            else torch.full_like(mean, 180),
        )
