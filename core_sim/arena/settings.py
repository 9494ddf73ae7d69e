"""The types and limits of the arena's settings. Their values are in `parameter.py`."""

from types import ModuleType
from typing import Annotated, ClassVar

from pydantic import Field

from core_sim.arena import parameter
from core_sim.settings import Section


class ArenaSettings(Section):
    parameter_file: ClassVar[ModuleType] = parameter

    ARENA_MAX_STEPS: Annotated[int, Field(ge=1, le=10**9)]
    ARENA_REWARD_MOVE: float
    ARENA_REWARD_CRASH: float
    ARENA_REWARD_OWN_BONUS: float
    ARENA_REWARD_ENEMY_BONUS: float
    ARENA_REWARD_PENALTY_ZONE: float
    ARENA_REWARD_HOLD_FIRE: float
    ARENA_REWARD_HIT: float
    ARENA_REWARD_FAILED_SHOT: float
    ARENA_REWARD_WIN: float
