"""What the DQN asks of a task: many episodes at once, each with a team of agents."""

from typing import Any, NamedTuple, Protocol

from core_sim.arrays import Bools, Floats, Ints


class Result(NamedTuple):
    """Of one step, for each episode."""

    rewards: Floats
    spans: Floats  # how long it took, in the unit of DQN_DISCOUNT
    terminated: Bools
    truncated: Bools


class Task(Protocol):
    identity: dict[str, Any]  # weights fit only a task with the same one
    choices: int  # of each agent

    def views(self) -> Floats:
        """(episodes, agents, features)"""

    def step(self, actions: Ints) -> Result:
        """Takes (episodes, agents). An episode that ends starts anew."""
