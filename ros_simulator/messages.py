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

WORLD = "world"  # our simulator's frame
DEGREE = 3  # of the splines
METRES_PER_UNIT = {"32FC1": ("f4", 1), "16UC1": ("u2", 1e-3)}  # by a depth image's encoding

FLOATS = {PointField.FLOAT32: "f4", PointField.FLOAT64: "f8"}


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

    def moved(self, matrix: Floats) -> "Pose":
        """By a (4, 4) transform."""
        x, y, z, _ = (matrix @ (self.x, self.y, self.z, 1)).tolist()
        return Pose(x, y, z, self.yaw + math.atan2(matrix[1, 0], matrix[0, 0]))


def header(time: float, frame: str = WORLD) -> Header:
    return Header(stamp=rospy.Time.from_sec(time), frame_id=frame)


def read_pose(pose: geometry.Pose) -> Pose:
    at, q = pose.position, pose.orientation
    yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), q.w**2 + q.x**2 - q.y**2 - q.z**2)
    return Pose(at.x, at.y, at.z, yaw)


def pose_message(pose: Pose, time: float, frame: str = WORLD) -> geometry.PoseStamped:
    turn = geometry.Quaternion(0, 0, math.sin(pose.yaw / 2), math.cos(pose.yaw / 2))
    return geometry.PoseStamped(header(time, frame), geometry.Pose(geometry.Point(*pose[:3]), turn))


def read_placement(pose: geometry.Pose) -> Floats:
    """As a (4, 4) transform."""
    at, q, matrix = pose.position, pose.orientation, np.eye(4)
    matrix[:3, 3] = at.x, at.y, at.z
    matrix[:3, :3] = Rotation.from_quat([q.x, q.y, q.z, q.w]).as_matrix()
    return matrix


def placement_message(position: Floats, rotation: Floats) -> geometry.Pose:
    turn = geometry.Quaternion(*Rotation.from_matrix(rotation).as_quat().tolist())
    return geometry.Pose(geometry.Point(*position.tolist()), turn)


def read_depth(image: Image) -> Floats:
    if image.encoding not in METRES_PER_UNIT:
        raise ValueError(f"a depth image is {image.encoding}, not {' or '.join(METRES_PER_UNIT)}")
    kind, scale = METRES_PER_UNIT[image.encoding]
    rows = np.frombuffer(image.data, "<>"[image.is_bigendian] + kind).reshape(image.height, -1)
    return rows[:, : image.width] * np.float32(scale)


def depth_message(depth: Floats, time: float) -> Image:
    height, width = depth.shape
    return Image(header(time, "camera"), height, width, "32FC1", False, 4 * width, depth.tobytes())


def read_cloud(cloud: PointCloud2) -> Floats:
    """(n, 3), whatever other fields and padding it has."""
    fields = {field.name: field for field in cloud.fields if field.datatype in FLOATS}
    if not fields.keys() >= {*"xyz"}:
        raise ValueError("a point cloud has no floating-point fields x, y and z")
    if not cloud.width * cloud.height:
        return np.empty((0, 3))
    shape, order = (cloud.height, cloud.width), "<>"[cloud.is_bigendian]
    strides = cloud.row_step or cloud.width * cloud.point_step, cloud.point_step
    axes = [
        np.ndarray(shape, order + FLOATS[field.datatype], cloud.data, field.offset, strides)
        for field in map(fields.__getitem__, "xyz")
    ]
    return np.stack(axes, -1).reshape(-1, 3)


def cloud_message(points: Floats, time: float, frame: str = WORLD) -> PointCloud2:
    fields = [PointField(name, 4 * k, PointField.FLOAT32, 1) for k, name in enumerate("xyz")]
    data = points.astype(np.float32).tobytes()
    return PointCloud2(
        header(time, frame), 1, len(points), fields, False, 12, len(data), data, True
    )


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


def command_message(
    trajectory: Trajectory, number: int, time: float, matrix: Floats, frame: str
) -> PositionCommand:
    """In `frame`, to which `matrix` leads from the trajectory's."""
    setpoint, turn = trajectory.at(time), matrix[:3, :3]
    x, y, z = setpoint.position
    pose = Pose(x, y, z, setpoint.yaw).moved(matrix)
    return PositionCommand(
        header=header(time, frame),
        position=geometry.Point(*pose[:3]),
        velocity=geometry.Vector3(*turn @ setpoint.velocity),
        acceleration=geometry.Vector3(*turn @ setpoint.acceleration),
        yaw=math.remainder(pose.yaw, math.tau),
        yaw_dot=setpoint.yaw_rate,
        kx=zlr_flight.POSITION_GAIN.tolist(),
        kv=zlr_flight.VELOCITY_GAIN.tolist(),
        trajectory_id=number,
        trajectory_flag=PositionCommand.TRAJECTORY_STATUS_READY,
    )
