"""The policy: a pointer over the candidate viewpoints, and a heading for each.

With a prior, the pointer's logits are a correction to the prior's, and start from nothing.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from core_sim.kernels.features import NODE_FEATURES, TRAVEL_FEATURES
from core_sim.observation import STATE_FEATURES
from core_sim.settings import Settings
from learner.data.batch import GraphBatch
from learner.networks.encoder import Encoder, Summary
from learner.networks.layers import mlp, select
from learner.networks.prior import Prior
from learner.networks.swin import Swin

LOG_STD_RANGE = -4.0, 1.0
# Before training, headings stray about 20 degrees from the best gain, or anywhere in the world.
FIRST_LOG_STD = {"best_gain": -1.5, "world": 0.3}


@dataclass
class PolicyOutput:
    """Per candidate (batch, k): its probability, and a sigmoid-squashed Gaussian heading."""

    probabilities: Tensor  # 0 for padding
    log_probabilities: Tensor  # 0 for padding
    mean: Tensor
    log_std: Tensor
    reference: Tensor  # the heading, in degrees, that an output of 0.5 means
    span: float  # the degrees from an output of 0 to one of 1
    prior: Tensor | None  # the prior's log probabilities

    def entropy(self) -> Tensor:
        """(batch,) of the viewpoint."""
        return -(self.probabilities * self.log_probabilities).sum(1)

    def divergences(self) -> Tensor:
        """(batch, 2): Kullback-Leibler divergences from the prior and from the first headings."""
        assert self.prior is not None
        first = FIRST_LOG_STD["best_gain"]
        stretch, shift = self.log_std - first, self.mean / math.exp(first)
        headings = ((2 * stretch).exp() + shift**2 - 1) / 2 - stretch
        each = torch.stack([self.log_probabilities - self.prior, headings], 2)
        return (self.probabilities[..., None] * each).sum(1)

    def likeliest_headings(self) -> Tensor:
        return self._degrees(self.mean)

    def sample_headings(self) -> tuple[Tensor, Tensor]:
        """Reparameterised headings in degrees, and their log densities per full turn."""
        noise = torch.randn_like(self.mean)
        raw = self.mean + self.log_std.exp() * noise
        gaussian = -0.5 * noise**2 - self.log_std - 0.5 * math.log(2 * math.pi)
        return self._degrees(raw), gaussian - F.logsigmoid(raw) - F.logsigmoid(-raw)

    def _degrees(self, raw: Tensor) -> Tensor:
        return self.reference + self.span * (raw.sigmoid() - 0.5)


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
        if settings.USE_PRIOR:
            self.prior = Prior(settings.PRIOR_WIDTH).requires_grad_(False)
            self.gate = nn.Parameter(torch.zeros(width))

    @property
    def swin(self) -> Swin:
        return self.encoder.map.swin

    @property
    def device(self) -> torch.device:
        return self.swin.palette.device

    def forward(self, scene: GraphBatch) -> PolicyOutput:
        nodes = self.encoder(scene)
        candidates = select(nodes, scene.candidates)
        summary = self.summary(nodes, scene).expand_as(candidates)
        settings, padding = self.settings, ~scene.candidate_mask
        agreement = summary * candidates / math.sqrt(nodes.shape[2])
        logits, reference, prior = agreement.sum(2), scene.best_headings, None
        if settings.USE_PRIOR:
            prior = self.prior(*scene.outlook)
            logits = prior + agreement @ self.gate
            prior = prior.masked_fill(padding, -torch.inf).log_softmax(1).masked_fill(padding, 0)
        if settings.LEARN_HEADING and settings.HEADING_REFERENCE == "world":
            reference = torch.full_like(reference, 180)
        log_probabilities = logits.masked_fill(padding, -torch.inf).log_softmax(1)

        mean, spread = self.heading(torch.cat([summary, candidates], 2)).unbind(2)
        (low, high), first = LOG_STD_RANGE, FIRST_LOG_STD[settings.HEADING_REFERENCE]
        offset = math.log((first - low) / (high - first))
        return PolicyOutput(
            probabilities=log_probabilities.exp(),
            log_probabilities=log_probabilities.masked_fill(padding, 0),
            mean=mean,
            log_std=low + (high - low) * (spread + offset).sigmoid(),
            reference=reference,
            span=360 * settings.LEARN_HEADING,
            prior=prior,
        )
