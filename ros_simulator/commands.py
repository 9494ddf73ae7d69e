"""From trajectories to the position commands that an autopilot, or RACER's simulator, follows."""

from collections import deque

from nav_msgs.msg import Odometry
from zlr_flight import Trajectory
from zlr_msgs.msg import Bspline, PositionCommand

from ros_simulator.frames import Frames, NoTransformError
from ros_simulator.messages import WORLD, command_message, read_trajectory
from ros_simulator.node import Node
from ros_simulator.options import Options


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

    def __init__(self, options: Options) -> None:
        super().__init__({"command": PositionCommand})
        self._schedule, self._frame = Schedule(), options.frame
        self._frames = Frames(self, options.use_tf and bool(options.frame))
        self._odometry: deque[Odometry] = deque(maxlen=1)
        self.listen("trajectory", Bspline, self._schedule.add)
        self.listen("odometry", Odometry, self._odometry.append)

    def step(self, now: float) -> None:
        """An autopilot flies by its odometry, so the commands are in that frame."""
        if (current := self._schedule.at(now)) and (self._odometry or not self._frame):
            frame = self._odometry[0].header.frame_id if self._odometry else WORLD
            try:
                matrix = self._frames.matrix(frame, self._frame)
            except NoTransformError as error:
                self.warn(now, f"no command: {error}", after=2)
            else:
                self.send("command", command_message(*current, now, matrix, frame))
