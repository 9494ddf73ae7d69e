"""The drones, and how a simulated fleet carries out orders.

An order is ACT (watch the point below; at the charger, land and charge), or 1 + a place to fly to.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

from core_sim.patrol.settings import PatrolSettings
from core_sim.patrol.site import CHARGER, Site

ACT = 0
RESERVE = 16.0  # percent; a drone that is in the air with no more than this is exhausted


@dataclass(slots=True)
class Drone:
    place: int = CHARGER
    battery: float = 100.0  # percent
    airborne: bool = False
    exhausted: bool = False  # for the rest of the episode


class Fleet(Protocol):
    drones: list[Drone]

    def perform(self, orders: Sequence[int]) -> float:
        """Carry out an order for each drone at once. Returns the seconds until the last is done."""


@lru_cache(1)  # episodes share it
def flight_times(site: Site, settings: PatrolSettings) -> list[list[float]]:
    """[from][to], without noise."""
    speed, overhead = settings.PATROL_SPEED, settings.PATROL_FLIGHT_OVERHEAD
    return [[overhead + length / speed for length in row] for row in site.lengths]


class SimulatedFleet:
    """A drone that is done early hovers, or goes on charging, until the others are."""

    def __init__(self, times: list[list[float]], settings: PatrolSettings, seed: int) -> None:
        self.times, self.settings, self.random = times, settings, random.Random(seed).random
        self.drones = [Drone() for _ in range(settings.PATROL_DRONES)]

    def perform(self, orders: Sequence[int]) -> float:
        settings, seconds, landings = self.settings, 0.0, []
        for drone, order in zip(self.drones, orders, strict=True):
            landing = 0.0
            if drone.exhausted:
                busy = 0.0
            elif order != ACT:
                noise = settings.PATROL_FLIGHT_NOISE * (2 * self.random() - 1)
                busy = self.times[drone.place][order - 1] * (1 + noise)
                busy += 0 if drone.airborne else settings.PATROL_TAKEOFF_TIME
                drone.place, drone.airborne = order - 1, True
            else:
                if drone.place == CHARGER and drone.airborne:
                    landing, drone.airborne = settings.PATROL_LANDING_TIME, False
                busy = landing + settings.PATROL_ACT_TIME
            seconds = max(seconds, busy)
            landings.append(landing)

        for drone, landing in zip(self.drones, landings, strict=True):
            aloft = seconds if drone.airborne else landing
            drone.battery -= settings.PATROL_DRAIN * aloft
            if drone.battery <= RESERVE:
                drone.battery, drone.airborne, drone.exhausted = max(drone.battery, 0), False, True
            else:
                drone.battery = min(drone.battery + settings.PATROL_CHARGE * (seconds - aloft), 100)
        return seconds
