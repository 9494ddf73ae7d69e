"""The prior: a small network that scores each candidate, and turns its heading, from its outlook.

It is so cheap that it can learn from a hundred times the episodes that the whole actor can.
"""

import math
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from core_sim.kernels.outlook import EVEN_FEATURES, ODD_FEATURES

TURN_SCALE = 20.0  # degrees, for each unit of the network's output
RIDGE = 0.1  # directions of less variance than this are not stretched in full
MOST_TURN = 170.0  # degrees from the best heading


def opinion(weights: Mapping[str, Any], outlook: Any) -> tuple[Any, Any]:
    """Logits, and degrees to add to the best headings. It takes NumPy arrays or tensors alike.

    The turn is a weighted sum of the odd features, so a mirrored world gets a mirrored answer.
    """
    even = (outlook[..., :EVEN_FEATURES] - weights["centre"]) @ weights["whitening"]
    hidden = (even @ weights["first"] + weights["first_bias"]).clip(min=0)
    hidden = (hidden @ weights["second"] + weights["second_bias"]).clip(min=0)
    outputs = hidden @ weights["last"] + even @ weights["direct"] + weights["last_bias"]
    turns = TURN_SCALE * (outputs[..., 1:] * outlook[..., EVEN_FEATURES:]).sum(-1)
    return outputs[..., 0], turns.clip(-MOST_TURN, MOST_TURN)


class Prior(nn.Module):
    centre: Tensor
    whitening: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        outputs = 1 + ODD_FEATURES
        self.register_buffer("centre", torch.zeros(EVEN_FEATURES))
        self.register_buffer("whitening", torch.eye(EVEN_FEATURES))
        self.first = nn.Parameter(torch.randn(EVEN_FEATURES, width) / math.sqrt(EVEN_FEATURES))
        self.first_bias = nn.Parameter(torch.zeros(width))
        self.second = nn.Parameter(torch.randn(width, width) * math.sqrt(2 / width))
        self.second_bias = nn.Parameter(torch.zeros(width))
        self.last = nn.Parameter(torch.zeros(width, outputs))
        self.direct = nn.Parameter(torch.zeros(EVEN_FEATURES, outputs))
        self.last_bias = nn.Parameter(torch.zeros(outputs))

    def whiten(self, outlook: Tensor) -> None:
        """Make inputs like these uncorrelated. Many are alike, and their differences matter."""
        even = outlook[:, :EVEN_FEATURES]
        scale = 1 / even.std(0, correction=0).clamp(min=0.2)
        variances, axes = torch.linalg.eigh((even * scale).T.cov(correction=0))
        self.centre[:] = even.mean(0)
        self.whitening[:] = scale[:, None] * (axes / (variances + RIDGE).sqrt()) @ axes.T

    def arrays(self) -> dict[str, Any]:
        return {name: tensor.numpy() for name, tensor in self.state_dict().items()}

    def forward(self, outlook: Tensor) -> tuple[Tensor, Tensor]:
        return opinion(self.state_dict(keep_vars=True), outlook)
