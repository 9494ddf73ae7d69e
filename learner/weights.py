"""Networks as named tensors, and the weights file. It holds data only, so loading runs no code."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor

from core_sim.errors import InputError
from core_sim.files import header, read_archive, replacing
from core_sim.settings import GraphSettings, NetworkSettings, Settings, load_settings
from learner.algorithms.sac import SAC
from learner.folders import hidden
from learner.migration import migrated
from learner.networks.actor import Actor
from learner.networks.critic import Critic
from learner.networks.swin import Swin, is_frozen, new_swin, restored_swin

KIND, VERSION = "weights", 2
SWIN = "encoder.map.swin."
# What may differ between a run and the weights that it starts from.
ADAPTABLE = {"FINE_TUNE_SWIN", "MAP_SCALE_FACTOR", "MAP_IMAGE_SIZES"}
# What a file without these settings was made with.
UNSTATED = {
    "USE_MAP_ENCODER": True,
    "LEARN_HEADING": True,
    "USE_PRIOR": False,
    "PRIOR_WIDTH": 64,
    "AVERAGE_RATE": 1.0,
}


@dataclass
class Stored:
    """The content of a weights file, or of a run's state."""

    path: Path
    content: dict[str, Any]
    tensors: dict[str, Tensor]

    def under(self, prefix: str) -> dict[str, Tensor]:
        return {k.removeprefix(prefix): v for k, v in self.tensors.items() if k.startswith(prefix)}

    @contextmanager
    def blame(self) -> Iterator[None]:
        try:
            yield
        except (LookupError, ValueError, RuntimeError, TypeError) as error:
            cause = " ".join(str(error).split())[:200]
            raise InputError(f"{self.path}: its content does not fit together ({cause})") from None

    def settings(self) -> dict[str, Any]:
        with self.blame():
            return UNSTATED | self.content["settings"]

    def prior_settings(self) -> dict[str, Any]:
        return {name: self.network_settings()[name] for name in ("USE_PRIOR", "PRIOR_WIDTH")}

    def network_settings(self) -> dict[str, Any]:
        with self.blame():
            stored = {name: self.settings()[name] for name in NetworkSettings.model_fields}
            return load_settings(**stored).only(NetworkSettings)

    def require_fit(self, settings: Settings, adaptable: set[str] | None = None) -> None:
        clashes = [
            f"{name} is {value} there, not {getattr(settings, name)}"
            for name, value in self.network_settings().items()
            if value != getattr(settings, name) and name not in (adaptable or ())
        ]
        if clashes:
            raise InputError(f"{self.path}: {'; '.join(clashes)}")

    def swin(self, network: str, settings: Settings) -> Swin:
        # A frozen Swin is shared, and stored only as the actor's.
        weights = self.under(f"{network}.swin.") or self.under("actor.swin.")
        copies = {name: tensor.clone() for name, tensor in weights.items()}
        return restored_swin(self.content["swin"], copies, is_frozen(settings))

    def fill(self, name: str, network: Actor | Critic) -> None:
        """Load all of a network but its Swin."""
        own = {k: v for k, v in network.state_dict().items() if k.startswith(SWIN)}
        stored = {k: v for k, v in self.under(f"{name}.").items() if not k.startswith("swin.")}
        network.load_state_dict(stored | own)


def export(sac: SAC, **networks: Actor | Critic) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """What rebuilds the named networks: the settings, the Swin's shape, and the tensors."""
    tensors: dict[str, Tensor] = {"log_temperatures": sac.log_temperatures}
    for name, network in networks.items():
        tensors |= {
            f"{name}.{k}": v for k, v in network.state_dict().items() if not k.startswith(SWIN)
        }
        if name == "actor" or not network.swin.frozen:
            tensors |= {f"{name}.swin.{k}": v for k, v in network.swin.export().items()}
    content = {"settings": sac.settings.model_dump(), "swin": sac.actor.swin.shape()}
    return content, {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}


def save_weights(sac: SAC, path: Path, notes: Mapping[str, Any]) -> None:
    """The averaged actor; and the critic, without which more training would first undo that."""
    content, tensors = export(sac, actor=sac.average, critic=sac.critic)
    for name in ("MAP_FOLDER", "RAY_ADDRESS"):  # weights get published
        del content["settings"][name]
    with replacing(path) as scratch:
        save_file(tensors, scratch, header(KIND, VERSION, content | {"notes": notes}))


def save_state(path: Path, tensors: dict[str, Tensor], metadata: dict[str, str]) -> None:
    """A run's folder appears only with a whole state in it, so any run that can be seen resumes."""
    folder = path.parent
    home = folder if folder.exists() else hidden(folder)
    with replacing(home / path.name) as scratch:
        save_file(tensors, scratch, metadata)
    home.rename(folder)


def read_run(state: Path, kind: str, version: int, command: str) -> Stored:
    if not state.is_file():
        raise InputError(
            f"{state.parent}: not a run of {command}: "
            f"expected train/<timestamp>, with a {state.name}"
        )
    return _read(state, kind, version)


def read_weights(path: Path) -> Stored:
    return _read(path, KIND, VERSION)


def _read(path: Path, kind: str, version: int) -> Stored:
    stored = Stored(path, *read_archive(path, kind, version, "pt"))
    if stored.content["version"] == 1:
        with stored.blame():
            stored.tensors = migrated(stored.tensors)
    return stored


def load_actor(path: Path, device: torch.device | None = None) -> Actor:
    """The policy in a weights file. Its `settings` say how its observations must be made."""
    stored = read_weights(path)
    inputs = {*GraphSettings.model_fields, *(load_settings().model_extra or ())}
    graph = {name: value for name, value in stored.settings().items() if name in inputs}
    settings = load_settings(**stored.network_settings() | graph)
    with stored.blame():
        actor = Actor(settings, stored.swin("actor", settings))
        stored.fill("actor", actor)
        if not all(parameter.isfinite().all() for parameter in actor.parameters()):
            raise ValueError("some weights are not finite")
    return actor.to(device)


def new_sac(settings: Settings, device: torch.device) -> SAC:
    actor = Actor(settings, new_swin(settings))
    critic = Critic(settings, actor.swin if actor.swin.frozen else new_swin(settings))
    return SAC(actor.to(device), critic.to(device), settings)


def restored_sac(stored: Stored, settings: Settings, device: torch.device) -> SAC:
    stored.require_fit(settings, ADAPTABLE)
    privileged = stored.content["settings"]["USE_PRIVILEGED_CRITIC"]
    if privileged != settings.USE_PRIVILEGED_CRITIC:
        raise InputError(f"{stored.path}: USE_PRIVILEGED_CRITIC is {privileged} there")
    with stored.blame():
        actor = Actor(settings, stored.swin("actor", settings))
        critic = Critic(
            settings, actor.swin if actor.swin.frozen else stored.swin("critic", settings)
        )
        stored.fill("actor", actor)
        stored.fill("critic", critic)
        sac = SAC(actor.to(device), critic.to(device), settings)
        sac.log_temperatures.data.copy_(stored.tensors["log_temperatures"])
    return sac
