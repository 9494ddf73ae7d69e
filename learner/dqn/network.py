"""The dueling network, and its file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from core_sim.arrays import Floats, Ints
from core_sim.errors import InputError
from core_sim.files import header, read_archive, replacing

KIND, VERSION = "dqn", 1


class Dueling(nn.Module):
    """One agent's share of the team's Q: a joint action is worth the sum of its agents' shares.

    So each agent can take its own best action, and the network does not grow with the team.
    """

    def __init__(self, features: int, width: int, choices: int) -> None:
        super().__init__()
        self.shape = [features, width, choices]
        self.trunk = nn.Sequential(
            nn.Linear(features, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )
        self.heads = nn.Linear(width, 1 + choices)

    def forward(self, views: Tensor) -> Tensor:
        heads = self.heads(self.trunk(views))
        value, advantages = heads[..., :1], heads[..., 1:]
        return value + advantages - advantages.mean(-1, keepdim=True)

    @torch.inference_mode()
    def act(self, views: Floats) -> Ints:
        return self(torch.from_numpy(views)).numpy().argmax(-1)


def save_network(network: Dueling, path: Path, content: Mapping[str, Any]) -> None:
    with replacing(path) as scratch:
        metadata = header(KIND, VERSION, {"shape": network.shape, **content})
        save_file(network.state_dict(), scratch, metadata)


def load_network(path: Path, identity: Mapping[str, Any]) -> Dueling:
    content, tensors = read_archive(path, KIND, VERSION, "pt")
    try:
        differing = [name for name in identity if content["task"].get(name) != identity[name]]
        with torch.device("meta"):  # so that a false shape takes no memory
            network = Dueling(*content["shape"])
        network.load_state_dict(tensors, assign=True)
    except (AttributeError, KeyError, RuntimeError, TypeError):
        raise InputError(f"{path}: damaged: its content does not fit together") from None
    if differing:
        raise InputError(f"{path}: trained with a different choice of {differing[0]}")
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise InputError(f"{path}: some weights are not finite")
    return network.float()
