"""The node that maps and plans: depth images and goals in, a grid and trajectories out."""

import math

import numpy as np
import zlr_flight
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import PointCloud2
from zlr_flight import NEAR_ENOUGH, Trajectory
from zlr_msgs.msg import Bspline, Packet, Report

from core_sim.arrays import Floats
from core_sim.settings import Settings
from ros_simulator import messages
from ros_simulator.drone import Onboard
from ros_simulator.frames import NoTransformError
from ros_simulator.grid_map import GridMessage, grid_message
from ros_simulator.mapper import Mapper, slab
from ros_simulator.messages import Pose
from ros_simulator.node import STEP, Every
from ros_simulator.options import Options, vehicle_for
from ros_simulator.radio import PACKET_GAP, news_packet, read_news
from ros_simulator.sensor import RangeSensor

# Seconds.
LEAD = STEP  # from making a plan to its start
REPLAN_GAP, RETRY_GAP = 1.5, 0.3
URGENT = 2.5  # a conflict this soon is dealt with at once
PATIENCE = 6  # without getting anywhere
BEACON_GAP, SILENCE = 0.5, 2  # a teammate that falls silent is one more obstacle for the camera
DARKNESS = 2  # without a scan, before a warning
# Metres.
WORTH_A_LOOK = 4  # a way that ends this near the goal may open when it is seen from there
LOWEST = 0.5  # above the floor, and below the top of the map
NO_WAY = 0.3  # a way this short leads nowhere


class Planner(Onboard):
    mapper: Mapper  # once there is a trajectory

    def __init__(self, options: Options, settings: Settings) -> None:
        outputs = {
            "grid": GridMessage,
            "cloud": PointCloud2,
            "trajectory": Bspline,
            "refused_goal": PoseStamped,
            "/radio/trajectories": Bspline,
            "/radio/columns": Packet,
        }
        super().__init__(options, settings, outputs)
        self.sensor, self.vehicle = RangeSensor(self), vehicle_for(options, settings)
        self.trajectory: Trajectory | None = None
        self.goal: PoseStamped | None = None
        self.teammates: dict[int, tuple[Trajectory, float]] = {}  # and when each was last heard
        self._number = 0  # of the trajectory
        self._maps_from = self._replan_at = self._patient_until = math.inf
        self._mapped_at = -math.inf
        self._is_last_stretch = self._is_blind = False
        self._way: list[Floats] = []
        self._beacons: list[Bspline] = []
        self._packets: list[Packet] = []
        self._last_progress: Floats = np.zeros(3)
        self._news_due = Every(PACKET_GAP)
        self._coin = np.random.default_rng([options.seed, self.drone])
        self._beacon_due, self._grid_due, self._cloud_due = Every(BEACON_GAP), Every(0.2), Every(1)
        self.listen("goal", PoseStamped, self._on_goal)
        self.listen("/radio/columns", Packet, self._packets.append)
        self.listen("/radio/trajectories", Bspline, self._beacons.append)

    def step(self, now: float) -> None:
        was_blind, self._is_blind = self._is_blind, not self.locate(now)
        if not self._is_blind:
            if self.trajectory is None:
                self.mapper = Mapper(self.options, self.settings, self.pose[:2])
                self._fly(Trajectory.hover(now + LEAD, self.pose[:3], self.pose.yaw))
                # Until then, a teammate in view may not have been heard.
                self._maps_from = now + BEACON_GAP * (self.options.drones > 1)
            self._hear(now)
            if now >= self._maps_from:
                self._map(now)
        self._beacons.clear()
        self._packets.clear()
        if self.trajectory is None:
            return
        others = [trajectory for trajectory, _ in self.teammates.values()]
        planner = zlr_flight.Planner(self.mapper.map, others, self.vehicle, now + LEAD)
        if not self._is_blind:
            self._steer(planner, self.trajectory, now)
        elif not was_blind and now + LEAD < self.trajectory.end:
            self._fly(planner.give_up(self.trajectory))
            self._replan_at = now
        if self._beacon_due(now):
            self.send("/radio/trajectories", self._spline)

    def _on_goal(self, goal: PoseStamped) -> None:
        self.goal, self._way, self._is_last_stretch = goal, [], False
        self._replan_at, self._patient_until = -math.inf, math.inf

    def _hear(self, now: float) -> None:
        for beacon in self._beacons:
            if beacon.drone_id != self.drone:
                theirs = messages.read_trajectory(beacon)
                metres = math.dist(theirs.at(now).position[:2], self.pose[:2])
                if metres <= self.settings.COMM_RANGE:
                    self.teammates[beacon.drone_id] = theirs, now
        self.teammates = {k: news for k, news in self.teammates.items() if now - news[1] < SILENCE}

    def _map(self, now: float) -> None:
        mapper, fault = self.mapper, "no depth image or point cloud has come"
        try:
            for scan in self.sensor.scans():
                mapper.fuse(scan, [trajectory for trajectory, _ in self.teammates.values()])
                self._mapped_at = now
        except ValueError as error:
            fault = str(error)
        if now > max(self._mapped_at, self._maps_from) + DARKNESS:
            self.warn(now, f"drone {self.drone}: {fault}, so it maps nothing")
        for packet in self._packets:
            if self.hears(packet, now):
                mapper.hear(*read_news(packet, self.settings))
        if mapper.fault:
            self.warn(now, f"drone {self.drone}: its map grows no further: {mapper.fault}")
        if self._mapped_at > -math.inf and self._grid_due(now):
            self.send("grid", grid_message(mapper.map.grid(), mapper.extent, now, self.frame))
        if self._news_due(now) and (self.options.drones > 1 or self.teammates):
            sender = Report(drone=self.drone, position=self.pose.map_position.tolist())
            news = news_packet(sender, mapper.map.news(), mapper.extent, self.frame)
            self.send("/radio/columns", news)
        if self._cloud_due(now) and self.is_watched("cloud"):
            points = mapper.map.cloud()
            self.send("cloud", messages.cloud_message(points[points[:, 2] > 0], now, self.frame))

    def _steer(self, planner: zlr_flight.Planner, current: Trajectory, now: float) -> None:
        danger = planner.first_conflict(current) - now if now < current.stop else math.inf
        # Two drones that gave way at the same moment would meet again, so they toss coins.
        gives_way = danger < URGENT or (danger < math.inf and self._coin.random() < 0.5)
        new = None
        if self.goal and (gives_way or now >= self._replan_at):
            try:
                matrix = self.frames.matrix(self.frame, self.goal.header.frame_id)
            except NoTransformError as error:
                self.warn(now, f"drone {self.drone}: its goal waits, as {error}")
            else:
                goal = messages.read_pose(self.goal.pose).moved(matrix)
                new = self._pursue(planner, current, goal, now)
        if new is None and danger < URGENT:
            new, self._replan_at = planner.give_up(current), now + RETRY_GAP
            self._is_last_stretch = False
        if new:
            self._fly(new)

    def _pursue(
        self, planner: zlr_flight.Planner, current: Trajectory, goal: Pose, now: float
    ) -> Trajectory | None:
        """The next trajectory towards the goal. A goal that cannot be reached is refused."""
        start = current.at(now + LEAD)
        has_moved = math.dist(start.position, self._last_progress) > 2 * NO_WAY
        if self._patient_until == math.inf or has_moved:
            self._patient_until, self._last_progress = now + PATIENCE, start.position
        self._replan_at = now + RETRY_GAP
        if not self._is_flyable(goal) or now > self._patient_until:
            return self._refuse()
        at_rest = now + LEAD >= current.stop
        if at_rest and math.dist(start.position, goal[:3]) < NO_WAY:
            self._replan_at = math.inf
            return planner.on_the_spot(current, goal.yaw, 0)
        self.mapper.map.set_slab(*slab(start.position[2], goal.z))
        if at_rest and start.position[2] < LOWEST:  # from the floor, the camera cannot see the way
            return self._take_off(planner, current, goal, now)

        plan = planner.plan(current, goal[:3], goal.yaw, self.settings.YAW_MODE, self._way)
        self._way = plan.way if plan.trajectory else []
        if plan.shortfall == math.inf:  # hemmed in, perhaps only by a false echo
            return planner.on_the_spot(current, start.yaw + math.tau / 3, 0) if at_rest else None
        has_tried = plan.shortfall > NEAR_ENOUGH and plan.length < NO_WAY and self._is_last_stretch
        if plan.shortfall > WORTH_A_LOOK or has_tried:
            may_yet_see_a_way = (at_rest or has_tried) and now < current.end
            return None if may_yet_see_a_way else self._refuse()
        if plan.trajectory:
            self._is_last_stretch = plan.goes_all_the_way
            arrives = plan.goes_all_the_way and plan.shortfall <= NEAR_ENOUGH
            soonest = max(plan.trajectory.end - REPLAN_GAP, now + 2 * RETRY_GAP)
            self._replan_at = math.inf if arrives else min(now + REPLAN_GAP, soonest)
        return plan.trajectory

    def _take_off(
        self, planner: zlr_flight.Planner, current: Trajectory, goal: Pose, now: float
    ) -> Trajectory | None:
        """Straight up, unless the map or the radio shows something in the way."""
        place = current.at(now + LEAD).position
        takeoff = planner.on_the_spot(current, goal.yaw, goal.z - place[2])
        is_clear = self.mapper.map.wall_clearance(place[:2]) >= self.vehicle.room
        if self._mapped_at == -math.inf:
            return None
        if not is_clear or planner.first_conflict(takeoff) < math.inf:
            self.warn(now, f"drone {self.drone}: something is in the way of its take-off")
            return None
        self._replan_at = takeoff.end
        return takeoff

    def _is_flyable(self, goal: Pose) -> bool:
        west, south, east, north = self.mapper.extent.bounds
        return (
            math.isfinite(sum(goal))
            and max(west - goal.x, goal.x - east, south - goal.y, goal.y - north) <= WORTH_A_LOOK
            and LOWEST <= goal.z <= self.options.wall_height - LOWEST
        )

    def _refuse(self) -> Trajectory | None:
        self.send("refused_goal", self.goal)
        self.goal = None
        return None

    def _fly(self, trajectory: Trajectory) -> None:
        self.trajectory, self._number = trajectory, self._number + 1
        self._spline = messages.trajectory_message(trajectory, self.drone, self._number)
        self.send("trajectory", self._spline)
        self._beacon_due.last = -math.inf
