"""The simulator node: every drone's body and camera, and the judge."""

from functools import partial

import numpy as np
from geometry_msgs.msg import PoseStamped, Twist, Vector3
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Image
from zlr_flight import Camera, Quadrotor, Trajectory
from zlr_msgs.msg import Bspline, Packet

from core_sim.settings import Settings
from ros_simulator.arena import Arena, launch_poses
from ros_simulator.camera import OPTICAL_AXES, lens_for
from ros_simulator.chart import GridMessage
from ros_simulator.commands import Schedule
from ros_simulator.judge import Judge
from ros_simulator.messages import Pose, depth_message, header, placement_message
from ros_simulator.node import Node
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
        self.arena, self.judge = arena, Judge(arena, settings)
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
        for drone, vehicle in self.vehicles.items():
            body, odometry = vehicle.body, Odometry(header=header(now))
            odometry.pose.pose = placement_message(body.position, body.rotation)
            # The velocity is in the world's frame, as RACER has it.
            odometry.twist.twist = Twist(Vector3(*body.velocity), Vector3(*body.body_rates))
            optical = body.position, body.rotation @ OPTICAL_AXES
            others = np.delete(positions, drone - 1, 0)
            depth = self.arena.world.render(self._camera, *optical, others)
            self.send(f"/drone_{drone}/odometry", odometry)
            self.send(f"/drone_{drone}/depth", depth_message(depth, now))
            camera_pose = PoseStamped(header(now), placement_message(*optical))
            self.send(f"/drone_{drone}/camera_pose", camera_pose)
