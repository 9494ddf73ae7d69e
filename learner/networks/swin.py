"""The Swin Transformer that turns map images of any size into tokens."""

import math
import sys
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from huggingface_hub import try_to_load_from_cache
from huggingface_hub.constants import ENDPOINT
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import SwinConfig, SwinModel
from transformers.utils import cached_file, logging

from core_sim.errors import InputError
from core_sim.settings import NetworkSettings

SCRATCH = "scratch"
FILES = "model.safetensors", "config.json"
REMEDY = (
    "Point SWIN_BACKBONE at a folder with config.json and model.safetensors, "
    "or set HF_ENDPOINT to a mirror."
)
SHAPE = (
    *("image_size", "patch_size", "embed_dim", "depths", "num_heads", "window_size", "mlp_ratio"),
    *("qkv_bias", "hidden_act", "layer_norm_eps", "use_absolute_embeddings"),
)
HEAD_WIDTH = 16  # of a scratch Swin
CPU_PATCHES = 8000  # in a batch; many more would not stay in the cache
# A colour for each of the four pixel values, on the scale of normalised ImageNet pictures.
PALETTE = torch.tensor([[0, 0, 0], [1.5, 1.5, 1.5], [-1.5, -1.5, 0], [1.5, -1.5, -1.5]])

logging.set_verbosity_error()
logging.disable_progress_bar()


class Swin(nn.Module):
    palette: Tensor

    def __init__(self, model: SwinModel, frozen: bool) -> None:
        super().__init__()
        config = model.config
        self.model, self.frozen = model.eval().requires_grad_(not frozen), frozen
        self.width: int = model.num_features
        self.stride: int = config.patch_size * 2 ** (len(config.depths) - 1)  # pixels a token
        self.least_size: int = self.stride * config.window_size
        self.register_buffer("palette", PALETTE.clone(), persistent=False)
        # SwinModel stops shifting its last stage's windows, for good, when it first meets an image
        # that fills just one. Meet it now, so that no result depends on what came before.
        with torch.no_grad():
            self(torch.zeros(1, 1, 1, dtype=torch.uint8))

    def tokens_across(self, size: int) -> int:
        return math.ceil(size / self.stride)

    def forward(self, images: Tensor) -> Tensor:
        """(batch, tokens, width), row by row, from (batch, size, size) pixel values."""
        size, across = images.shape[-1], self.tokens_across(images.shape[-1])
        padded = max(across * self.stride, self.least_size)  # SwinModel fails on anything smaller
        pixels = F.embedding(F.pad(images, (0, padded - size) * 2).int(), self.palette)
        patches = (padded // self.model.config.patch_size) ** 2
        batch = CPU_PATCHES // patches + 1 if images.is_cpu else len(images)
        parts = pixels.permute(0, 3, 1, 2).split(batch)
        tokens = torch.cat([self.model(part).last_hidden_state for part in parts])
        grid = tokens.unflatten(1, (padded // self.stride, -1))
        return grid[:, :across, :across].flatten(1, 2)

    def tokens(self, images: list[tuple[Tensor, Tensor]], batch: int, most: int) -> Tensor:
        """(batch, most, width) for groups of images of different sizes, padded with zeros."""
        result = self.palette.new_zeros(batch, most, self.width)
        for rows, group in images:
            tokens = self(group)
            result[rows, : tokens.shape[1]] = tokens.to(result.dtype)
        return result

    def shape(self) -> dict[str, Any]:
        """The part of the model's configuration that says what it computes."""
        return {name: getattr(self.model.config, name) for name in SHAPE}

    def export(self) -> dict[str, Tensor]:
        """The weights under their hub names. Those of `state_dict` change with transformers."""
        with TemporaryDirectory() as folder:
            self.model.save_pretrained(folder)
            return {k: v.clone() for k, v in load_file(Path(folder, "model.safetensors")).items()}


def is_frozen(settings: NetworkSettings) -> bool:
    return settings.SWIN_BACKBONE != SCRATCH and not settings.FINE_TUNE_SWIN


def new_swin(settings: NetworkSettings) -> Swin:
    """The backbone that the settings name, from the hub, from a folder or from scratch."""
    name, stages = settings.SWIN_BACKBONE, range(len(settings.SWIN_DEPTHS))
    if name == SCRATCH:
        shape: dict[str, Any] = {
            "patch_size": settings.SWIN_PATCH,
            "embed_dim": settings.SWIN_WIDTH,
            "depths": list(settings.SWIN_DEPTHS),
            "num_heads": [max(settings.SWIN_WIDTH // HEAD_WIDTH, 1) << s for s in stages],
            "window_size": settings.SWIN_WINDOW,
            "mlp_ratio": 2.0,
            "drop_path_rate": 0.0,
        }
        return Swin(SwinModel(SwinConfig(**shape), add_pooling_layer=False), frozen=False)
    try:
        model = _loaded(name, _folder_of(name), use_safetensors=True)
    except (OSError, ValueError, RuntimeError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"SWIN_BACKBONE={name} cannot be loaded ({cause}) {REMEDY}") from None
    if model.config.patch_size != settings.SWIN_PATCH:
        raise InputError(f"SWIN_PATCH must be {model.config.patch_size} for {name}")
    return Swin(model, is_frozen(settings))


def _folder_of(name: str) -> str:
    """The hub is asked only for what the cache lacks, and only for these two files."""
    if Path(name).is_dir():
        return name
    paths = [try_to_load_from_cache(name, file) for file in FILES]
    if not all(isinstance(path, str) for path in paths):
        print(f"Downloading {name} from {ENDPOINT}. If that stalls: {REMEDY}", file=sys.stderr)
        paths = [cached_file(name, file) for file in FILES]
    return str(Path(str(paths[0])).parent)


def restored_swin(config: Mapping[str, Any], weights: dict[str, Tensor], frozen: bool) -> Swin:
    """The inverse of `Swin.export`. It needs no network."""
    model = _loaded(
        "the file",
        None,
        config=SwinConfig(**{name: config[name] for name in SHAPE}),
        state_dict=weights,
    )
    return Swin(model, frozen)


def _loaded(label: str, name: str | None, **source: Any) -> SwinModel:
    loaded: Any = SwinModel.from_pretrained(
        name, add_pooling_layer=False, output_loading_info=True, **source
    )
    model, report = loaded
    # transformers would fill them with random numbers.
    if missing := set(report["missing_keys"]) & dict(model.named_parameters()).keys():
        raise ValueError(f"{label} lacks {len(missing)} of a Swin's weights.")
    return model
