"""Version 2 of the weights and of both states, as release 0.4.1 wrote them, made into version 3."""

from typing import Any

import torch
from torch import Tensor

from core_sim.observation import NODE_COLUMNS, STATE_COLUMNS, TRAVEL_COLUMNS
from core_sim.privileged import PRIVILEGED_COLUMNS, PROGRESS_COLUMNS

RENAMED = {"guesser": "area_head", "forecast": "value", "outlook": "candidate_features"}


def from_version_2(kind: str, content: dict[str, Any], old: dict[str, Tensor]) -> dict[str, Tensor]:
    """Returns the tensors, and changes `content` in place."""
    tensors = {
        ".".join(RENAMED.get(word, word) for word in name.split(".")): (
            tensor.view(torch.int16) if tensor.dtype == torch.uint16 else tensor
        )
        for name, tensor in old.items()
    }
    settings, content["columns"] = content["settings"], {}
    settings["TRAIN_BUILDING_SHARE"] = 0
    settings.setdefault("TURN_COST", 0)
    settings |= {"USE_CANDIDATE_FEATURES": False, "IMITATION_DECISIONS": 0, "FINE_TUNING_SHARE": 1}
    settings |= {"USE_CLOSE_UPS": False, "PRIOR_TEMPERATURE": 1e-9}
    nodes = NODE_COLUMNS[:40] + TRAVEL_COLUMNS[: 14 * settings["USE_TRAVEL_FEATURES"]]
    for network in ("actor", "average", "reference", "critic", "target"):
        true = network in ("critic", "target") and settings["USE_PRIVILEGED_CRITIC"]
        content["columns"] |= {
            f"{network}.encoder.embed_nodes": nodes + PRIVILEGED_COLUMNS[: 4 * true],
            f"{network}.encoder.embed_state": STATE_COLUMNS[:4] + PROGRESS_COLUMNS[: 5 * true],
        }
    if kind == "pretraining":
        content["progress"]["updates"] = int(tensors.pop("rounds"))
    if kind == "state":
        progress = content["progress"]
        progress["best"] = [progress.pop("best_stage"), -progress.pop("best_time_ratio")]
    if kind == "state" and settings["USE_PRIOR"]:  # its reference was the prior, at the best gain
        for name in [name for name in tensors if name.startswith("actor.")]:
            share = not name.startswith(("actor.gate", "actor.heading.2."))
            tensors[name.replace("actor", "reference", 1)] = tensors[name] * share
    return tensors
