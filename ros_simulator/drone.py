"""What a drone's planner and its policy share: a number, and a pose that must be fresh."""

import math

from nav_msgs.msg import Odometry

from core_sim.settings import Settings
from ros_simulator.messages import Pose, read_pose
from ros_simulator.node import STALE, Node
from ros_simulator.options import Options


class Onboard(Node):
    pose: Pose  # once `locate` has said so

    def __init__(self, options: Options, settings: Settings, outputs: dict[str, type]) -> None:
        super().__init__(outputs)
        self.options, self.settings, self.drone = options, settings, options.drone
        self.speed = 0.0
        self._odometry: Odometry | None = None
        self.listen("odometry", Odometry, self._on_odometry)

    def locate(self, now: float) -> bool:
        """Take the pose from the latest odometry, or else say why not."""
        grace = 0
        if self._odometry is None:
            fault, grace = "no odometry has come", 2
        elif now - self._odometry.header.stamp.to_sec() > STALE:
            fault = f"the odometry is over {STALE} s old"
        elif not all(map(math.isfinite, pose := read_pose(self._odometry.pose.pose))):
            fault = "the odometry is not finite"
        else:
            velocity = self._odometry.twist.twist.linear
            self.pose, self.speed = pose, math.hypot(velocity.x, velocity.y, velocity.z)
            return True
        self.warn(now, f"drone {self.drone}: {fault}, so it holds still", after=grace)
        return False

    def _on_odometry(self, message: Odometry) -> None:
        self._odometry = message
