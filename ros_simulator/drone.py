"""What a drone's planner and its policy share: a number, a frame, and a pose that must be fresh."""

import math

from nav_msgs.msg import Odometry
from zlr_msgs.msg import Packet

from core_sim.settings import Settings
from ros_simulator.frames import Frames, NoTransformError
from ros_simulator.messages import Pose, read_pose
from ros_simulator.node import STALE, Node
from ros_simulator.options import Options


class Onboard(Node):
    pose: Pose  # in `frame`, once `locate` has said so

    def __init__(self, options: Options, settings: Settings, outputs: dict[str, type]) -> None:
        super().__init__(outputs)
        self.options, self.settings, self.drone = options, settings, options.drone
        self.frames = Frames(self, options.use_tf)
        self.speed = 0.0
        self._odometry: Odometry | None = None
        self.listen("odometry", Odometry, self._on_odometry)

    @property
    def odometry_frame(self) -> str:
        return self._odometry.header.frame_id if self._odometry else ""

    @property
    def frame(self) -> str:
        """The one that this node works in."""
        return self.options.frame or self.odometry_frame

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
            try:
                self.pose = pose.moved(self.frames.matrix(self.frame, self.odometry_frame))
            except NoTransformError as error:
                fault, grace = str(error), 2
            else:
                velocity = self._odometry.twist.twist.linear
                self.speed = math.hypot(velocity.x, velocity.y, velocity.z)
                return True
        self.warn(now, f"drone {self.drone}: {fault}, so it holds still", after=grace)
        return False

    def hears(self, packet: Packet, now: float) -> bool:
        """Every packet goes out on one topic. A drone drops those from out of range, unread."""
        sender = packet.reports[0]
        if sender.drone == self.drone:
            return False
        if not self.frames.are_one(self.frame, packet.frame_id):
            self.warn(
                now,
                f"drone {self.drone} works in {self.frame} and drone {sender.drone} in "
                f"{packet.frame_id}, so they share nothing: give the team one `frame`",
            )
            return False
        return math.dist(sender.position, self.pose.map_position) <= self.settings.COMM_RANGE

    def _on_odometry(self, message: Odometry) -> None:
        self._odometry = message
