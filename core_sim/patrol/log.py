"""The log of a patrol's states, actions, rewards and fire maps, as JSON Lines."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from core_sim.patrol.rules import Patrol
from core_sim.patrol.settings import PatrolSettings
from core_sim.patrol.site import Site

KIND, VERSION = "patrol-log", 1
Record = dict[str, Any]


def record(patrol: Patrol) -> Record:
    """The last step's orders and rewards, and what they led to."""
    names, fuel = patrol.site.names, patrol.site.fuel
    fire = np.where(patrol.fire.burning(), "#", np.where(fuel, ".", " ")).tolist()
    return {
        "seed": patrol.seed,
        "time": round(patrol.time, 3),
        "actions": [["act", *names][order] for order in patrol.orders],
        "rewards": [round(reward, 3) for reward in patrol.rewards],
        "state": patrol.state,
        "places": [names[drone.place] for drone in patrol.drones],
        "batteries": [round(drone.battery, 3) for drone in patrol.drones],
        "fire": ["".join(row) for row in fire],
    }


@contextmanager
def open_log(
    path: Path, site: Site, settings: PatrolSettings
) -> Iterator[Callable[[Record], None]]:
    """Each line is on disk at once, so the log of a flight that ends badly is kept."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", buffering=1, encoding="utf-8") as file:

        def write(line: Record) -> None:
            print(json.dumps(line), file=file)

        places = dict(zip(site.names, site.layout, strict=True))
        head = {"format": f"zlr-{KIND}", "version": VERSION, "places": places}
        write(head | {"settings": settings.model_dump()})
        yield write
