"""All that `python -m learner.patrol` can be told."""

from typing import Annotated

from pydantic import Field

from core_sim.patrol.settings import PatrolSettings
from core_sim.settings import Chance, Count, MapSettings, NonNegative, Positive, Share
from learner.dqn.settings import DQNSettings
from learner.dqn.training import LoopSettings

MOST_EPISODES = 10_000  # run side by side


class Settings(PatrolSettings, DQNSettings, LoopSettings, MapSettings):
    CELL_SIZE: Positive
    PATROL_TABLE_STEPS: Count
    PATROL_LEARNING_RATE: Share
    PATROL_RATE_DECAY: NonNegative
    PATROL_DISCOUNT: Chance
    PATROL_DISCOUNT_TIME: NonNegative
    PATROL_GREEDY: Chance
    PATROL_TABLE_LIMIT: Count
    PATROL_DQN_STEPS: Count
    PATROL_DQN_FLOOR: float
    PATROL_VALIDATION_EPISODES: Annotated[int, Field(ge=1, le=MOST_EPISODES)]
