"""The types and limits of the DQN's settings. Their values are in `parameter.py`."""

from types import ModuleType
from typing import Annotated, ClassVar

from pydantic import Field, model_validator

from core_sim.settings import Chance, Count, Listed, Positive, Section, Share
from learner.dqn import parameter


class DQNSettings(Section):
    parameter_file: ClassVar[ModuleType] = parameter

    DQN_WIDTH: Annotated[int, Field(ge=1, le=8192)]
    DQN_EPISODES: Annotated[int, Field(ge=1, le=4096)]
    DQN_REPLAY_SIZE: Count
    DQN_BATCH_SIZE: Annotated[int, Field(ge=1, le=65536)]
    DQN_SAMPLES_PER_STEP: Positive
    DQN_RETURN_STEPS: Count
    DQN_DISCOUNT: Share
    DQN_REWARD_SCALE: Positive
    DQN_LEARNING_RATE: Positive
    DQN_MAX_GRADIENT_NORM: Positive
    DQN_TARGET_GAP: Count
    DQN_EPSILON: Annotated[tuple[Chance, Chance], Listed]
    DQN_EPSILON_SHARE: Share

    @model_validator(mode="after")
    def _replay_holds_a_return(self) -> "DQNSettings":
        if self.DQN_REPLAY_SIZE // self.DQN_EPISODES <= self.DQN_RETURN_STEPS:
            raise ValueError(
                "DQN_REPLAY_SIZE must be DQN_EPISODES * (DQN_RETURN_STEPS + 1) or more"
            )
        return self
