"""The patrol as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from core_sim.arrays import Ints
from core_sim.patrol.rules import Patrol
from core_sim.patrol.settings import PatrolSettings
from core_sim.patrol.site import Site, raster_site
from core_sim.settings import load_section

Observation = dict[str, Any]


class PatrolEnv(gymnasium.Env[Observation, Ints]):
    def __init__(self, settings: PatrolSettings | None = None, site: Site | None = None) -> None:
        self.settings = settings or load_section(PatrolSettings)
        self.site = site or raster_site(self.settings.PATROL_POINTS)
        drones, places = self.settings.PATROL_DRONES, len(self.site.places)
        self.action_space = spaces.MultiDiscrete([1 + places] * drones)
        self.observation_space = spaces.Dict(
            places=spaces.MultiDiscrete([places] * drones),
            batteries=spaces.Box(0, 100, (drones,)),
            airborne=spaces.MultiBinary(drones),
            exhausted=spaces.MultiBinary(drones),
            waits=spaces.Box(0, self.settings.PATROL_HORIZON, (places - 1,)),
            burning=spaces.MultiBinary(places - 1),
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.patrol = Patrol(self.site, self.settings, int(self.np_random.integers(2**63)))
        return observe(self.patrol), {"state": self.patrol.state}

    def step(self, action: Ints) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if action not in self.action_space:
            raise ValueError(f"{action} is not in {self.action_space}")
        patrol, began = self.patrol, self.patrol.time
        reward = patrol.step([int(order) for order in action])
        info = {"state": patrol.state, "seconds": patrol.time - began}
        return observe(patrol), reward, patrol.terminated, patrol.truncated, info


def observe(patrol: Patrol) -> Observation:
    drones, waits = patrol.drones, patrol.time - np.array(patrol.watched_at[1:])
    return {
        "places": np.array([drone.place for drone in drones]),
        "batteries": np.array([drone.battery for drone in drones], np.float32),
        "airborne": np.array([drone.airborne for drone in drones], np.int8),
        "exhausted": np.array([drone.exhausted for drone in drones], np.int8),
        "waits": np.minimum(waits, patrol.settings.PATROL_HORIZON).astype(np.float32),
        "burning": np.array(patrol.seen_burning[1:], np.int8),
    }
