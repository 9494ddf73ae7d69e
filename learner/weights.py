"""Networks as named tensors, and the weights file. It holds data only, so loading runs no code."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from core_sim.errors import InputError
from core_sim.files import header, read_archive, replacing
from core_sim.settings import GraphSettings, NetworkSettings, Settings, load_settings
from learner.networks.actor import Actor
from learner.networks.layers import FeatureEmbedding, start_without_effect
from learner.networks.swin import Swin, is_frozen, restored_swin
from learner.upgrade import from_version_2

VERSION = 3  # of weights, and of both commands' states
SWIN = "encoder.map.swin."  # stored as "swin.", under the hub's names


@dataclass
class Stored:
    """The content of a weights file, or of a run's state."""

    path: Path
    content: dict[str, Any]
    tensors: dict[str, Tensor]

    @classmethod
    def read(cls, path: Path, kind: str = "weights") -> "Stored":
        stored = cls(path, *read_archive(path, kind, VERSION, "pt"))
        if stored.content["version"] == 1:
            raise InputError(f"{path}: {kind} format 1 was never released, and cannot be read")
        if stored.content["version"] == 2:
            with stored.blame():
                stored.tensors = from_version_2(kind, stored.content, stored.tensors)
        return stored

    def under(self, prefix: str) -> dict[str, Tensor]:
        return {k.removeprefix(prefix): v for k, v in self.tensors.items() if k.startswith(prefix)}

    @contextmanager
    def blame(self) -> Iterator[None]:
        try:
            yield
        except (LookupError, ValueError, RuntimeError, TypeError) as error:
            cause = " ".join(str(error).split())[:200]
            raise InputError(f"{self.path}: does not fit this code, or itself ({cause})") from None

    def settings(self) -> Settings:
        """Those that it was made with. One that it does not state has its default."""
        with self.blame():
            known = dict(load_settings()).keys() & self.content["settings"]
            return load_settings(**{name: self.content["settings"][name] for name in known})

    def require_same(self, settings: Settings, names: set[str]) -> None:
        if clashes := differences(self.settings(), settings, names):
            raise InputError(f"{self.path}: {clashes}")

    def swin(self, settings: Settings, network: str = "actor.") -> Swin:
        with self.blame():
            weights = {name: t.clone() for name, t in self.under(f"{network}swin.").items()}
            return restored_swin(self.content["swin"], weights, is_frozen(settings))

    def load(self, module: nn.Module, prefix: str = "") -> tuple[list[str], list[str]]:
        """Load what fits, matching features by name. Returns what is new, and what is left over.

        A new feature or block starts with no effect. A frozen Swin is left as it is.
        """
        state, stored = module.state_dict(), self.under(prefix)
        names = [name for name in state if SWIN not in name]
        children = tuple(f"{name}." for name, _ in module.named_children())
        unused = [k for k in stored.keys() - state if k.startswith(children) and "swin." not in k]
        new, unused = [], sorted({prefix + name.rpartition(".")[0] for name in unused})
        with self.blame():
            for name, part in module.named_modules():
                inside = [k for k in names if k.startswith(f"{name}.")]
                if inside and stored.keys().isdisjoint(inside):
                    if not start_without_effect(part):
                        raise ValueError(f"it lacks {prefix}{name}, which does not start at zero")
                    stored |= {key: state[key] for key in inside}
                    new.append(prefix + name)
                elif isinstance(part, FeatureEmbedding) and not f"{prefix}{name}".startswith(
                    tuple(new)
                ):
                    old, key = self.content["columns"][prefix + name], f"{name}.0.weight"
                    weights = dict(zip(old, stored[key].T, strict=True))
                    zeros = torch.zeros(len(stored[key]))
                    stored[key] = torch.stack([weights.get(c, zeros) for c in part.columns], 1)
                    new += [f"{prefix}{name}[{c}]" for c in part.columns if c not in old]
                    unused += [f"{prefix}{name}[{c}]" for c in old if c not in part.columns]
                elif isinstance(part, Swin) and not part.frozen:
                    network = prefix + f"{name}.".removesuffix(SWIN)
                    source = network if self.under(f"{network}swin.") else "actor."
                    part.load_state_dict(self.swin(load_settings(), source).state_dict())
            module.load_state_dict(state | {name: stored[name] for name in names})
        return new, unused


def differences(there: Settings, here: Settings, names: set[str]) -> str:
    values = ((name, getattr(there, name), getattr(here, name)) for name in sorted(names))
    return "; ".join(f"{name} is {a} there, not {b}" for name, a, b in values if a != b)


def input_settings(settings: Settings) -> set[str]:
    """The names of all that shapes a network's inputs but the world: the graph's, and a user's."""
    added = (name for name in settings.model_extra or () if not name.startswith("REWARD_"))
    return {*GraphSettings.model_fields, *added}


def export(module: nn.Module, settings: Settings) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """What rebuilds the module's networks: a description, and the tensors."""
    content: dict[str, Any] = {"settings": settings.model_dump(), "columns": {}}
    tensors = {name: tensor for name, tensor in module.state_dict().items() if SWIN not in name}
    for name, part in module.named_modules():  # a shared Swin comes up once, as the actor's
        if isinstance(part, Swin):
            content["swin"], network = part.shape(), f"{name}.".removesuffix(SWIN)
            tensors |= {f"{network}swin.{key}": value for key, value in part.export().items()}
        elif isinstance(part, FeatureEmbedding):
            content["columns"][name] = part.columns
    return content, {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}


def save_weights(
    networks: nn.Module, settings: Settings, path: Path, notes: Mapping[str, Any]
) -> None:
    content, tensors = export(networks, settings)
    for name in ("MAP_FOLDER", "RAY_ADDRESS"):  # weights get published
        del content["settings"][name]
    content["settings"]["TEACHER"] = Path(settings.TEACHER).name
    with replacing(path) as scratch:
        save_file(tensors, scratch, header("weights", VERSION, content | {"notes": notes}))


def load_actor(path: Path, device: torch.device | None = None) -> Actor:
    """The policy in a weights file. Its `settings` say how its observations must be made."""
    stored = Stored.read(path)
    made_with = stored.settings()
    names = input_settings(made_with) | NetworkSettings.model_fields.keys()
    settings = load_settings(**{name: getattr(made_with, name) for name in names})
    actor = Actor(settings, stored.swin(settings))
    if unused := stored.load(actor, "actor.")[1]:
        raise InputError(f"{path}: trained with {', '.join(unused)}, which this code lacks")
    if not all(parameter.isfinite().all() for parameter in actor.parameters()):
        raise InputError(f"{path}: some weights are not finite")
    actor.encoder.skip_idle_map()
    return actor.to(device)
