"""The simulator node: every drone's body and camera, and the judge."""

import math
from collections import deque
from functools import partial

import numpy as np
from geometry_msgs.msg import PoseStamped, Twist, Vector3
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Image
from zlr_flight import Camera, Quadrotor, Trajectory
from zlr_msgs.msg import Bspline, Packet

from core_sim.arrays import Floats
from core_sim.settings import Settings
from ros_simulator.arena import Arena, launch_poses
from ros_simulator.camera import OPTICAL_AXES, lens_for
from ros_simulator.commands import Schedule
from ros_simulator.grid_map import GridMessage
from ros_simulator.judge import Judge
from ros_simulator.messages import Pose, depth_message, header, placement_message
from ros_simulator.node import STEP, Message, Node
from ros_simulator.options import Options

SENSORS = {"odometry": Odometry, "depth": Image, "camera_pose": PoseStamped}


class Vehicle:
    def __init__(self, pose: Pose) -> None:
        self.body, self.schedule = Quadrotor(pose[:3], pose.yaw), Schedule()
        self._hover = Trajectory.hover(0, pose[:3], pose.yaw)

    def trajectory_at(self, time: float) -> Trajectory:
        current = self.schedule.at(time)
        return current[0] if current else self._hover


class Simulator(Node):
    def __init__(
        self, arena: Arena, options: Options, settings: Settings, poses: list[Pose] | None = None
    ) -> None:
        poses = poses or launch_poses(arena, options, settings)
        self.vehicles = {drone: Vehicle(pose) for drone, pose in enumerate(poses, 1)}
        super().__init__(
            {f"/drone_{k}/{topic}": kind for k in self.vehicles for topic, kind in SENSORS.items()}
        )
        self.arena, self.judge = arena, Judge(arena, options, settings)
        self._options, self._rng = options, np.random.default_rng(options.seed)
        self._under_way: deque[list[tuple[str, Message]]] = deque()
        self._camera = Camera(*lens_for(options, settings))
        for drone, vehicle in self.vehicles.items():
            self.listen(f"/drone_{drone}/trajectory", Bspline, vehicle.schedule.add)
            self.listen(f"/drone_{drone}/grid", GridMessage, partial(self.judge.see_grid, drone))
        self.listen("/radio/packets", Packet, self.judge.hear)

    def step(self, now: float) -> None:
        before, vehicles = self.judge.time, self.vehicles.values()
        if now > before:
            flown = [v.body.follow(v.trajectory_at(before), before, now) for v in vehicles]
            self.judge.see_flight(np.array(flown))
        self.judge.score(now)
        positions = np.array([vehicle.body.position for vehicle in vehicles])
        readings = [
            (f"/drone_{drone}/{topic}", message)
            for drone, vehicle in self.vehicles.items()
            for topic, message in zip(
                SENSORS,
                self._sense(vehicle.body, np.delete(positions, drone - 1, 0), now),
                strict=True,
            )
        ]
        self._under_way.append(readings)
        if len(self._under_way) > math.ceil(self._options.latency / STEP - 1e-6):
            self.outbox += self._under_way.popleft()

    def _sense(self, body: Quadrotor, others: Floats, now: float) -> tuple[Message, ...]:
        """In the order of SENSORS."""
        options, rng, optical = self._options, self._rng, body.rotation @ OPTICAL_AXES
        world, odometry = self.arena.world, Odometry(header=header(now))
        depth = world.render(self._camera, body.position, optical, others, options.body_radius)
        if options.depth_noise:
            depth *= 1 + options.depth_noise * rng.standard_normal(depth.shape, np.float32)
        if options.depth_dropout:
            depth[rng.random(depth.shape, np.float32) < options.depth_dropout] = np.nan
        position = rng.normal(body.position, options.odometry_noise)
        odometry.pose.pose = placement_message(position, body.rotation)
        # The velocity is in the world's frame, as RACER has it.
        odometry.twist.twist = Twist(Vector3(*body.velocity), Vector3(*body.body_rates))
        camera_pose = PoseStamped(header(now), placement_message(position, optical))
        return odometry, depth_message(depth, now), camera_pose
