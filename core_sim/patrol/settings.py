"""The types and limits of the patrol's settings. Their values are in `parameter.py`."""

from types import ModuleType
from typing import Annotated, ClassVar

from pydantic import Field

from core_sim.patrol import parameter
from core_sim.settings import Chance, Listed, NonNegative, Positive, Section

Percent = Annotated[float, Field(ge=0, le=100)]
Seconds = Annotated[float, Field(ge=0.1, le=86400)]
Delay = Annotated[float, Field(ge=0, le=86400)]


class PatrolSettings(Section):
    parameter_file: ClassVar[ModuleType] = parameter

    PATROL_POINTS: Annotated[int, Field(ge=1, le=200)]
    PATROL_DRONES: Annotated[int, Field(ge=1, le=32)]
    PATROL_HORIZON: Annotated[float, Field(gt=0, le=1e7)]
    PATROL_SPEED: Annotated[float, Field(ge=0.01)]
    PATROL_FLIGHT_OVERHEAD: Seconds
    PATROL_FLIGHT_NOISE: Annotated[float, Field(ge=0, le=0.9)]
    PATROL_TAKEOFF_TIME: Delay
    PATROL_LANDING_TIME: Delay
    PATROL_ACT_TIME: Seconds
    PATROL_DRAIN: NonNegative
    PATROL_CHARGE: Positive
    PATROL_FIRE_GAP: Seconds
    PATROL_IGNITION: Chance
    PATROL_SPREAD: Chance
    PATROL_EXTINCTION: Chance
    PATROL_EXTINCTION_GROWTH: NonNegative
    PATROL_FIRE_CELL: Annotated[float, Field(ge=1)]
    PATROL_REWARD_EXHAUSTED: float
    PATROL_REWARD_ARRIVAL: float
    PATROL_REWARD_STAY: float
    PATROL_REWARD_WATCH: float
    PATROL_REWARD_FIRE: float
    PATROL_RECHARGE_BELOW: Percent
    PATROL_RECHARGE_TO: Percent
    PATROL_LINKS: Annotated[tuple[str, ...], Listed]
    PATROL_ALTITUDE: Annotated[float, Field(ge=3)]
    PATROL_ALTITUDE_GAP: Annotated[float, Field(ge=2)]
    PATROL_CLEARANCE: NonNegative
    PATROL_ORBIT_RADIUS: Positive
    PATROL_ORBIT_SPEED: Positive
    PATROL_TIMEOUT: Seconds
