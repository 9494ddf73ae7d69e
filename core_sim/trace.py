"""An episode as JSON: enough to check it independently and to draw it. See docs/formats.md."""

import base64
import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from core_sim.environment import Environment
from core_sim.files import replacing
from core_sim.settings import WorldSettings

KIND, VERSION = "trace", 1


def make_trace(env: Environment, policy: str, map_path: Path | None = None) -> dict[str, Any]:
    """The trace of an episode that was made with `record=True`."""
    recorder, site = env.recorder, env.map
    if recorder is None:
        raise ValueError("the episode was not recorded")
    map_path = map_path or site.path
    trace = {
        "format": f"zlr-{KIND}",
        "version": VERSION,
        "policy": policy,
        "seed": env.seed,
        "map": str(map_path.absolute()) if map_path else site.name,
        "grid": {"shape": site.shape, "free": base64.b64encode(site.packed).decode()},
        "start_cell": site.start,
        "settings": env.settings.only(WorldSettings),
        "metrics": asdict(env.metrics()),
        "links": recorder.links,
        "drones": [
            {
                "path": np.array(recorder.path(drone)),
                "scans": np.array(recorder.scans[drone]),
                "decisions": recorder.decisions[drone],
            }
            for drone in range(env.drones)
        ],
    }
    return _plain(trace)


def write_trace(trace: dict[str, Any], path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(trace, separators=(",", ":"), allow_nan=False))


def _plain(value: Any) -> Any:
    """As JSON's types, with six decimals. JSON has no infinity, so that becomes "inf"."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.ndarray):
        return (value.astype(float).round(6) if value.dtype.kind == "f" else value).tolist()
    if isinstance(value, float):
        return float(np.round(value, 6)) if math.isfinite(value) else str(value)
    return value
