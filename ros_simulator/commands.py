"""From trajectories to the position commands that an autopilot, or RACER's simulator, follows."""

from collections import deque

from zlr_flight import Trajectory
from zlr_msgs.msg import Bspline, PositionCommand

from ros_simulator.messages import command_message, read_trajectory
from ros_simulator.node import Node


class Schedule:
    """A trajectory is flown from its start until the next one's."""

    def __init__(self) -> None:
        self._queue: deque[tuple[Trajectory, int]] = deque()

    def add(self, spline: Bspline) -> None:
        self._queue.append((read_trajectory(spline), spline.traj_id))

    def at(self, time: float) -> tuple[Trajectory, int] | None:
        while len(self._queue) > 1 and self._queue[1][0].start <= time + 1e-6:
            self._queue.popleft()
        return self._queue[0] if self._queue else None


class Commander(Node):
    """A process of its own, so that no slow plan delays a command, and no crash ends them."""

    period = 0.01

    def __init__(self) -> None:
        super().__init__({"command": PositionCommand})
        self._schedule = Schedule()
        self.listen("trajectory", Bspline, self._schedule.add)

    def step(self, now: float) -> None:
        if current := self._schedule.at(now):
            self.send("command", command_message(*current, now))
