"""To and from ROS messages. ROS's world has y up and radians; core_sim's has y down and degrees."""

import math
from typing import NamedTuple

import numpy as np
import rospy
import zlr_flight
from geometry_msgs import msg as geometry
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Image, PointCloud2, PointField
from std_msgs.msg import Header
from zlr_flight import Trajectory
from zlr_msgs.msg import Bspline, PositionCommand

from core_sim.arrays import Floats

DEGREE = 3  # of the splines
METRES_PER_UNIT = {"32FC1": ("f4", 1), "16UC1": ("u2", 1e-3)}  # by a depth image's encoding


class Pose(NamedTuple):
    """In ROS's world."""

    x: float
    y: float
    z: float
    yaw: float

    @classmethod
    def from_map(cls, position: Floats, heading: float, height: float) -> "Pose":
        return cls(float(position[0]), -float(position[1]), height, -math.radians(heading))

    @property
    def map_position(self) -> Floats:
        return np.array([self.x, -self.y])

    @property
    def map_heading(self) -> float:
        return -math.degrees(self.yaw) % 360


def header(time: float) -> Header:
    return Header(stamp=rospy.Time.from_sec(time), frame_id="world")


def read_pose(pose: geometry.Pose) -> Pose:
    at, q = pose.position, pose.orientation
    yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), q.w**2 + q.x**2 - q.y**2 - q.z**2)
    return Pose(at.x, at.y, at.z, yaw)


def pose_message(pose: Pose, time: float) -> geometry.PoseStamped:
    turn = geometry.Quaternion(0, 0, math.sin(pose.yaw / 2), math.cos(pose.yaw / 2))
    return geometry.PoseStamped(header(time), geometry.Pose(geometry.Point(*pose[:3]), turn))


def read_placement(pose: geometry.Pose) -> tuple[Floats, Floats]:
    """A position and a rotation matrix."""
    at, q = pose.position, pose.orientation
    return np.array([at.x, at.y, at.z]), Rotation.from_quat([q.x, q.y, q.z, q.w]).as_matrix()


def placement_message(position: Floats, rotation: Floats) -> geometry.Pose:
    turn = geometry.Quaternion(*Rotation.from_matrix(rotation).as_quat().tolist())
    return geometry.Pose(geometry.Point(*position.tolist()), turn)


def read_depth(image: Image) -> Floats:
    if image.encoding not in METRES_PER_UNIT:
        raise ValueError(f"its encoding is {image.encoding}, not {' or '.join(METRES_PER_UNIT)}")
    kind, scale = METRES_PER_UNIT[image.encoding]
    rows = np.frombuffer(image.data, "<>"[image.is_bigendian] + kind).reshape(image.height, -1)
    return rows[:, : image.width] * np.float32(scale)


def depth_message(depth: Floats, time: float) -> Image:
    height, width = depth.shape
    return Image(header(time), height, width, "32FC1", False, 4 * width, depth.tobytes())


def read_cloud(cloud: PointCloud2) -> Floats:
    """Of a cloud that `cloud_message` made."""
    return np.frombuffer(cloud.data, np.float32).reshape(-1, 3)


def cloud_message(points: Floats, time: float) -> PointCloud2:
    fields = [PointField(name, 4 * k, PointField.FLOAT32, 1) for k, name in enumerate("xyz")]
    data = points.astype(np.float32).tobytes()
    return PointCloud2(header(time), 1, len(points), fields, False, 12, len(data), data, True)


def read_trajectory(spline: Bspline) -> Trajectory:
    points = [(point.x, point.y, point.z) for point in spline.pos_pts]
    step = spline.knots[1] - spline.knots[0]
    return Trajectory(spline.start_time.to_sec(), points, step, spline.yaw_pts, spline.yaw_dt)


def trajectory_message(trajectory: Trajectory, drone: int, number: int) -> Bspline:
    points = [geometry.Point(*point) for point in trajectory.points.tolist()]
    knots = [k * trajectory.step for k in range(-DEGREE, len(points) + 1)]
    start = rospy.Time.from_sec(trajectory.start)
    return Bspline(
        drone, DEGREE, number, start, knots, points, trajectory.yaws, trajectory.yaw_step
    )


def command_message(trajectory: Trajectory, number: int, time: float) -> PositionCommand:
    setpoint = trajectory.at(time)
    return PositionCommand(
        header=header(time),
        position=geometry.Point(*setpoint.position),
        velocity=geometry.Vector3(*setpoint.velocity),
        acceleration=geometry.Vector3(*setpoint.acceleration),
        yaw=math.remainder(setpoint.yaw, math.tau),
        yaw_dot=setpoint.yaw_rate,
        kx=zlr_flight.POSITION_GAIN.tolist(),
        kv=zlr_flight.VELOCITY_GAIN.tolist(),
        trajectory_id=number,
        trajectory_flag=PositionCommand.TRAJECTORY_STATUS_READY,
    )
