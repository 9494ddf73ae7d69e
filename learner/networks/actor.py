"""The policy: a pointer over the candidate viewpoints, and a heading for each.

With a prior, the pointer's logits are a correction to the prior's, and start from nothing.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.distributions import Categorical, Normal, SigmoidTransform, kl_divergence

from core_sim.settings import Settings
from learner.data.batch import GraphBatch
from learner.networks.encoder import Encoder, Summary
from learner.networks.layers import mlp, select
from learner.networks.prior import Prior
from learner.networks.swin import Swin

LOG_STD_RANGE = -4.0, 1.0
# Before training, headings stray about 20 degrees from the best gain, or anywhere in the world.
FIRST_LOG_STD = {"best_gain": -1.5, "world": 0.3}
NEVER = -1e9  # the logit of padding; finite, so that differences of logits are too


@dataclass
class PolicyOutput:
    """Per candidate (batch, k): its logit, and a sigmoid-squashed Gaussian heading."""

    logits: Tensor
    mean: Tensor
    log_std: Tensor
    centre: Tensor  # the heading, in degrees, that an output of 0.5 means
    span: float  # the degrees from an output of 0 to one of 1

    @property
    def viewpoints(self) -> Categorical:
        return Categorical(logits=self.logits, validate_args=False)

    @property
    def raw_headings(self) -> Normal:
        return Normal(self.mean, self.log_std.exp(), validate_args=False)

    def expectation(self, values: Tensor) -> Tensor:
        """(batch,) over the viewpoints."""
        return (self.logits.softmax(1) * values).sum(1)

    def divergences(self, other: "PolicyOutput") -> Tensor:
        """(batch, 2): the Kullback-Leibler divergences of the viewpoint and the heading."""
        ratios = self.viewpoints.logits - other.viewpoints.logits
        headings = kl_divergence(self.raw_headings, other.raw_headings)
        return torch.stack([self.expectation(ratios), self.expectation(headings)], 1)

    def likeliest_headings(self) -> Tensor:
        return self.centre + self.span * (self.mean.sigmoid() - 0.5)

    def sample_headings(self) -> tuple[Tensor, Tensor]:
        """Reparameterised headings in degrees, and their log densities per full turn."""
        gaussian = self.raw_headings
        turns = (raw := gaussian.rsample()).sigmoid()
        log_densities = gaussian.log_prob(raw) - SigmoidTransform().log_abs_det_jacobian(raw, turns)
        return self.centre + self.span * (turns - 0.5), log_densities


class Actor(nn.Module):
    def __init__(self, settings: Settings, swin: Swin) -> None:
        super().__init__()
        width = settings.EMBEDDING_DIM
        self.settings = settings
        self.encoder = Encoder(settings, swin, privileged=False)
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

    @property
    def is_only_a_prior(self) -> bool:
        """As pretraining leaves it."""
        return self.settings.USE_PRIOR and not self.gate.any()

    def forward(self, graphs: GraphBatch) -> PolicyOutput:
        settings, nodes = self.settings, self.encoder(graphs)
        candidates = select(nodes, graphs.candidates)
        summary = self.summary(nodes, graphs).expand_as(candidates)
        agreement = summary * candidates / math.sqrt(nodes.shape[2])
        logits, centre = agreement.sum(2), graphs.best_headings
        if settings.USE_PRIOR:
            logits = self.prior(graphs.candidate_features, graphs.close_ups) + agreement @ self.gate
        if settings.LEARN_HEADING and settings.HEADING_REFERENCE == "world":
            centre = torch.full_like(centre, 180)
        mean, spread = self.heading(torch.cat([summary, candidates], 2)).unbind(2)
        (low, high), first = LOG_STD_RANGE, FIRST_LOG_STD[settings.HEADING_REFERENCE]
        offset = math.log((first - low) / (high - first))
        return PolicyOutput(
            logits=logits.masked_fill(~graphs.candidate_mask, NEVER),
            mean=mean,
            log_std=low + (high - low) * (spread + offset).sigmoid(),
            centre=centre,
            span=360 * settings.LEARN_HEADING,
        )
