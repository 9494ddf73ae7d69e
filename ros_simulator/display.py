"""What the rviz windows show. Each window reads `cloud`, `markers` and `tf` in its namespace."""

import math
from functools import partial

import numpy as np
from geometry_msgs.msg import Point, PoseStamped, TransformStamped, Vector3
from nav_msgs.msg import Odometry
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import ColorRGBA
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from core_sim.settings import Settings
from ros_simulator.messages import Pose, cloud_message, header, pose_message, read_cloud, read_pose
from ros_simulator.node import Every, Node
from ros_simulator.options import Options
from viz.style import colour

TRAIL_SPACING = 0.3  # metres


class Display(Node):
    period = 0.2

    def __init__(self, options: Options, settings: Settings) -> None:
        drones = range(1, options.drones + 1)
        outputs: dict[str, type] = {"/team/cloud": PointCloud2}
        for window in ("/team", *(f"/drone_{drone}" for drone in drones)):
            outputs |= {f"{window}/markers": MarkerArray, f"{window}/tf": TFMessage}
        super().__init__(outputs)
        self.settings = settings
        west, south, east, north = options.bounds or (0, 0, 0, 0)
        self._middle = (west + east) / 2, (south + north) / 2, 0
        self._poses: dict[int, Pose] = {}
        self._goals: dict[int, Pose] = {}
        self._trails: dict[int, list[Point]] = {drone: [] for drone in drones}
        self._clouds: dict[int, PointCloud2] = {}
        self._merge_due = Every(2)
        for drone in drones:
            self.listen(f"/drone_{drone}/odometry", Odometry, partial(self._on_odometry, drone))
            self.listen(f"/drone_{drone}/goal", PoseStamped, partial(self._on_goal, drone))
            self.listen(
                f"/drone_{drone}/cloud", PointCloud2, partial(self._clouds.__setitem__, drone)
            )

    def step(self, now: float) -> None:
        team = []
        for drone, pose in self._poses.items():
            team += (markers := self._markers(drone, pose))
            self.send(f"/drone_{drone}/markers", MarkerArray(markers))
            self.send(f"/drone_{drone}/tf", _focus(pose[:3], now))
        self.send("/team/markers", MarkerArray(team))
        self.send("/team/tf", _focus(self._middle, now))
        if self._clouds and self._merge_due(now):
            # The maps share one lattice, so the same voxel is the same twelve bytes.
            points = np.concatenate([read_cloud(cloud) for cloud in self._clouds.values()])
            points = points.round(3).astype(np.float32)
            merged = np.unique(points.view("V12")).view(np.float32).reshape(-1, 3)
            self.send("/team/cloud", cloud_message(merged, now))

    def _on_odometry(self, drone: int, odometry: Odometry) -> None:
        pose = self._poses[drone] = read_pose(odometry.pose.pose)
        trail = self._trails[drone]
        if not trail or math.dist(pose[:2], (trail[-1].x, trail[-1].y)) > TRAIL_SPACING:
            trail.append(Point(*pose[:3]))

    def _on_goal(self, drone: int, goal: PoseStamped) -> None:
        self._goals[drone] = read_pose(goal.pose)

    def _markers(self, drone: int, pose: Pose) -> list[Marker]:
        red, green, blue = (byte / 255 for byte in bytes.fromhex(colour(drone - 1)[1:]))

        def marker(name: str, kind: int, at: Pose, size: tuple[float, ...], alpha: float) -> Marker:
            return Marker(
                header=header(0),
                ns=name,
                id=drone,
                type=kind,
                pose=pose_message(at, 0).pose,
                scale=Vector3(*size),
                color=ColorRGBA(red, green, blue, alpha),
            )

        trail = marker("trail", Marker.LINE_STRIP, Pose(0, 0, 0, 0), (0.25, 0, 0), 1)
        trail.points = [*self._trails[drone], Point(*pose[:3])]
        view = marker("view", Marker.LINE_STRIP, pose, (0.08, 0, 0), 0.7)
        angles = np.radians(np.linspace(-0.5, 0.5, 13) * self.settings.FOV)
        arc = self.settings.SENSOR_RANGE * np.exp(1j * angles)
        view.points = [Point(), *(Point(end.real, end.imag, 0) for end in arc), Point()]
        above = pose._replace(z=pose.z + 3)
        label = marker("number", Marker.TEXT_VIEW_FACING, above, (0, 0, 2), 1)
        label.text = str(drone)
        return [
            marker("pose", Marker.ARROW, pose, (2, 0.6, 0.6), 1),
            marker("goal", Marker.ARROW, self._goals.get(drone, pose), (1.5, 0.3, 0.3), 0.5),
            *(trail, view, label),
        ]


def _focus(position: tuple[float, ...], now: float) -> TFMessage:
    """The frame that a window's view follows."""
    transform = TransformStamped(header=header(now), child_frame_id="focus")
    transform.transform.translation, transform.transform.rotation.w = Vector3(*position), 1
    return TFMessage([transform])
