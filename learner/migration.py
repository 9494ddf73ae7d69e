"""Tensors of the formats' first version, made to fit the present networks."""

import torch
from torch import Tensor

from core_sim.kernels.outlook import OUTLOOK_FEATURES

FIRST_FEATURES = 87  # of an outlook
# The tensors that run over an outlook's features, and along which axes.
AXES = {
    "guesser.first": [0],
    "scorer.first": [0],
    "scorer.direct": [0],
    ".centre": [0],
    ".whitening": [0, 1],
    "replay.outlook": [1],
}


def migrated(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """A prior gives the later features no weight, so it decides as it did and can learn them."""
    result = dict(tensors)
    for name, tensor in tensors.items():
        for axis in next((axes for end, axes in AXES.items() if name.endswith(end)), []):
            before, after = tensor.movedim(axis, 0).tensor_split([FIRST_FEATURES])
            zeros = before.new_zeros(OUTLOOK_FEATURES - FIRST_FEATURES, *before.shape[1:])
            result[name] = tensor = torch.cat([before, zeros, after]).movedim(0, axis).contiguous()
        if name.endswith(".whitening"):
            tensor.diagonal()[FIRST_FEATURES:OUTLOOK_FEATURES] = 1
    return result
