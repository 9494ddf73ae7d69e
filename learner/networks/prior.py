"""The prior: two small networks that guess the area behind each candidate, and then score it.

It is so cheap that it can learn from many times the episodes that the whole actor can. The
functions take NumPy arrays or tensors alike: a decision among 12 candidates takes 90 µs in NumPy,
and took 143 as `nn.Sequential`s.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from core_sim.environment import Environment
from core_sim.heuristics import best_action
from core_sim.kernels.features.candidate_features import CANDIDATE_FEATURES, candidate_features
from core_sim.kernels.features.unknown_depth import CLOSE_UP
from core_sim.kernels.grid import FREE, OCCUPIED

AREAS = (3.0, 6.0, 12.0, 40.0)  # m²
INPUTS = CANDIDATE_FEATURES + len(AREAS)
RIDGE = 0.1  # whitening does not stretch directions of less variance than this in full


def area_logits(weights: Mapping[str, Any], features: Any, close_ups: Any) -> Any:
    """Of the chances that less than each of AREAS lies behind a candidate."""
    return _mlp(weights, "area_head", _beside(features, close_ups == FREE, close_ups == OCCUPIED))


def scorer_inputs(weights: Mapping[str, Any], features: Any, close_ups: Any) -> Any:
    logits = area_logits(weights, features, close_ups)
    return _beside(features, 1 / (1 + math.e ** -logits.clip(-30, 30)))


def scores(weights: Mapping[str, Any], inputs: Any) -> Any:
    white = (inputs - weights["centre"]) @ weights["whitening"]
    # Tripled, so that the plain trends are learned sooner than the rest.
    return _mlp(weights, "scorer", white)[..., 0] + 3 * (white @ weights["scorer.direct"])


def prior_logits(weights: Mapping[str, Any], features: Any, close_ups: Any) -> Any:
    """The candidates' logits."""
    return scores(weights, scorer_inputs(weights, features, close_ups))


def play_prior(
    weights: Mapping[str, Any],
    envs: Sequence[Environment],
    stop: Callable[[], bool] = lambda: False,
) -> None:
    """Run episodes to their ends with the prior's likeliest choices."""
    for env in envs:
        while not (env.done or stop()):
            logits = prior_logits(
                weights, *candidate_features(env.knowledge, env.graph, env.settings)
            )
            env.step(best_action(env.graph, logits))


class Prior(nn.Module):
    centre: Tensor
    whitening: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.area_head = _layers(CANDIDATE_FEATURES + 2 * CLOSE_UP**2, width, len(AREAS))
        self.scorer = _layers(INPUTS, width, 1)
        self.scorer["direct"] = torch.zeros(INPUTS)
        self.register_buffer("centre", torch.zeros(INPUTS))
        self.register_buffer("whitening", torch.eye(INPUTS))

    def whiten(self, inputs: Tensor) -> None:
        """Make inputs like these uncorrelated. Many are alike, and their differences matter."""
        scale = 1 / inputs.std(0, correction=0).clamp(min=0.2)
        variances, axes = torch.linalg.eigh((inputs * scale).T.cov(correction=0))
        self.centre[:] = inputs.mean(0)
        self.whitening[:] = scale[:, None] * (axes / (variances + RIDGE).sqrt()) @ axes.T

    @torch.no_grad()
    def inherit(self, other: "Prior") -> None:
        """Decide as a prior that is no wider does, but keep this whitening."""
        for name, old in other.named_parameters():
            own = self.get_parameter(name)
            own[..., : old.shape[-1]] = 0  # further units start with no say
            own[tuple(map(slice, old.shape))] = old
        change = torch.linalg.solve(self.whitening, other.whitening)
        first = self.scorer["first"][:, : len(other.scorer["first_bias"])]
        self.scorer["first_bias"][: first.shape[1]] += (
            (self.centre - other.centre) @ other.whitening @ first
        )
        first[:] = change @ first
        self.scorer["direct"][:] = change @ self.scorer["direct"]

    def arrays(self) -> dict[str, Any]:
        return {name: tensor.numpy().copy() for name, tensor in self.state_dict().items()}

    def forward(self, features: Tensor, close_ups: Tensor) -> Tensor:
        return prior_logits(self.state_dict(keep_vars=True), features, close_ups)


def _layers(inputs: int, width: int, outputs: int) -> nn.ParameterDict:
    return nn.ParameterDict(
        {
            "first": torch.randn(inputs, width) / math.sqrt(inputs),
            "first_bias": torch.zeros(width),
            "second": torch.randn(width, width) * math.sqrt(2 / width),
            "second_bias": torch.zeros(width),
            "last": torch.zeros(width, outputs),
            "last_bias": torch.zeros(outputs),
        }
    )


def _mlp(weights: Mapping[str, Any], name: str, values: Any) -> Any:
    for layer in (f"{name}.first", f"{name}.second"):
        values = (values @ weights[layer] + weights[f"{layer}_bias"]).clip(min=0)
    return values @ weights[f"{name}.last"] + weights[f"{name}.last_bias"]


def _beside(*parts: Any) -> Any:
    return torch.cat(parts, -1) if isinstance(parts[0], Tensor) else np.concatenate(parts, -1)
