"""The node that maps and plans: depth images and goals in, a grid and trajectories out."""

import math

import numpy as np
import zlr_flight
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import Image, PointCloud2
from zlr_flight import NEAR_ENOUGH, Trajectory
from zlr_msgs.msg import Bspline

from core_sim.arrays import Floats
from core_sim.settings import Settings
from ros_simulator import messages
from ros_simulator.chart import Chart, GridMessage, grid_message, occupancy
from ros_simulator.drone import Onboard
from ros_simulator.mapper import Mapper, slab
from ros_simulator.messages import Pose
from ros_simulator.node import STEP, Every
from ros_simulator.options import Options

# Seconds.
LEAD = STEP  # from making a plan to its start
REPLAN_GAP, RETRY_GAP = 1.5, 0.3
URGENT = 2.5  # a conflict this soon is dealt with at once
PATIENCE = 6  # at rest, short of the goal
BEACON_GAP, SILENCE = 0.5, 2  # a teammate that falls silent is one more obstacle for the camera
DARKNESS = 2  # without a depth image, before a warning
# Metres.
WORTH_A_LOOK = 4  # a way that ends this near the goal may open when it is seen from there
LOWEST = 0.5  # above the floor, and below the top of the map
NO_WAY = 0.3  # a way this short leads nowhere


class Planner(Onboard):
    def __init__(self, options: Options, settings: Settings) -> None:
        outputs = {
            "grid": GridMessage,
            "cloud": PointCloud2,
            "trajectory": Bspline,
            "refused_goal": PoseStamped,
            "/radio/trajectories": Bspline,
        }
        super().__init__(options, settings, outputs)
        self.mapper = Mapper(options, settings)
        self.limits = zlr_flight.Limits(
            options.max_speed, options.max_acceleration, math.radians(options.max_yaw_rate)
        )
        self.trajectory: Trajectory | None = None
        self.goal: PoseStamped | None = None
        self.teammates: dict[int, tuple[Trajectory, float]] = {}  # and when each was last heard
        self._number = 0  # of the trajectory
        self._maps_from = self._replan_at = self._patient_until = math.inf
        self._mapped_at = -math.inf
        self._is_last_stretch = self._is_blind = False
        self._way: list[Floats] = []
        self._beacons: list[Bspline] = []
        self._belief: OccupancyGrid | None = None
        self._coin = np.random.default_rng([options.seed, self.drone])
        self._beacon_due, self._grid_due, self._cloud_due = Every(BEACON_GAP), Every(0.2), Every(1)
        self.listen("depth", Image, self.mapper.images.append)
        self.listen("camera_pose", PoseStamped, self.mapper.poses.append)
        self.listen("goal", PoseStamped, self._on_goal)
        self.listen("belief", GridMessage, self._on_belief)
        self.listen("/radio/trajectories", Bspline, self._beacons.append)

    def step(self, now: float) -> None:
        was_blind, self._is_blind = self._is_blind, not self.locate(now)
        if not self._is_blind:
            self._hear(now)
            self._maps_from = min(self._maps_from, now + BEACON_GAP)
            if now >= self._maps_from:  # until then, a teammate in view may not have been heard
                self._map(now)
        self._beacons.clear()
        others = [trajectory for trajectory, _ in self.teammates.values()]
        planner = zlr_flight.Planner(self.mapper.map, others, self.limits, now + LEAD)
        if self.trajectory is None:
            if not self._is_blind:
                self._fly(Trajectory.hover(now + LEAD, self.pose[:3], self.pose.yaw))
        elif not self._is_blind:
            self._steer(planner, self.trajectory, now)
        elif not was_blind and now + LEAD < self.trajectory.end:
            self._fly(planner.give_up(self.trajectory))
            self._replan_at = now
        if self.trajectory and self._beacon_due(now):
            self.send("/radio/trajectories", self._spline)

    def _on_goal(self, goal: PoseStamped) -> None:
        self.goal, self._way, self._is_last_stretch = goal, [], False
        self._replan_at, self._patient_until = -math.inf, math.inf

    def _on_belief(self, grid: OccupancyGrid) -> None:
        self._belief = grid

    def _hear(self, now: float) -> None:
        for beacon in self._beacons:
            if beacon.drone_id != self.drone:
                theirs = messages.read_trajectory(beacon)
                metres = math.dist(theirs.at(now).position[:2], self.pose[:2])
                if metres <= self.settings.COMM_RANGE:
                    self.teammates[beacon.drone_id] = theirs, now
        self.teammates = {k: news for k, news in self.teammates.items() if now - news[1] < SILENCE}

    def _map(self, now: float) -> None:
        voxels, extent = self.mapper.map, self.mapper.extent
        try:
            if self.mapper.fuse(trajectory for trajectory, _ in self.teammates.values()):
                self._mapped_at = now
            elif now > max(self._mapped_at, self._maps_from) + DARKNESS:
                self.warn(now, f"drone {self.drone}: no depth image comes with its camera_pose")
        except ValueError as error:
            self._mapped_at = now
            self.warn(now, f"drone {self.drone}: a depth image is not mapped: {error}")
        if self._belief is not None:
            voxels.set_hearsay(occupancy(Chart.read(self._belief, extent.cell_size).over(extent)))
            self._belief = None
        if self._grid_due(now):
            self.send("grid", grid_message(voxels.grid(), extent, now))
        if self._cloud_due(now) and self.is_watched("cloud"):
            points = voxels.cloud()
            self.send("cloud", messages.cloud_message(points[points[:, 2] > 0], now))

    def _steer(self, planner: zlr_flight.Planner, current: Trajectory, now: float) -> None:
        danger = planner.first_conflict(current) - now if now < current.stop else math.inf
        # Two drones that gave way at the same moment would meet again, so they toss coins.
        gives_way = danger < URGENT or (danger < math.inf and self._coin.random() < 0.5)
        new = None
        if self.goal and (gives_way or now >= self._replan_at):
            new = self._pursue(planner, current, messages.read_pose(self.goal.pose), now)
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
        if self._patient_until == math.inf or self.speed > self.options.max_speed / 5:
            self._patient_until = now + PATIENCE
        self._replan_at = now + RETRY_GAP
        if not self._is_flyable(goal) or now > self._patient_until:
            return self._refuse()
        at_rest = now + LEAD >= current.stop
        if at_rest and math.dist(start.position, goal[:3]) < NO_WAY:
            self._replan_at = math.inf
            return planner.on_the_spot(current, goal.yaw, 0)
        if at_rest and start.position[2] < LOWEST:  # from the floor, the camera cannot see the way
            takeoff = planner.on_the_spot(current, goal.yaw, goal.z - start.position[2])
            self._replan_at = takeoff.end
            return takeoff

        self.mapper.map.set_slab(*slab(start.position[2], goal.z))
        looks_ahead = self.settings.YAW_MODE == "path"
        plan = planner.plan(current, goal[:3], goal.yaw, looks_ahead, self._way)
        self._way = plan.way if plan.trajectory else []
        if plan.shortfall == math.inf:  # hemmed in, perhaps only by the unknown
            return planner.on_the_spot(current, start.yaw + math.tau / 3, 0) if at_rest else None
        has_tried = plan.shortfall > NEAR_ENOUGH and plan.length < NO_WAY and self._is_last_stretch
        if plan.shortfall > WORTH_A_LOOK or has_tried:
            may_yet_see_a_way = (at_rest or has_tried) and now < current.end
            return None if may_yet_see_a_way else self._refuse()
        if plan.trajectory:
            self._is_last_stretch = plan.goes_all_the_way
            arrives = plan.goes_all_the_way and plan.shortfall <= NEAR_ENOUGH
            self._replan_at = math.inf if arrives else now + REPLAN_GAP
        return plan.trajectory

    def _is_flyable(self, goal: Pose) -> bool:
        return (
            math.isfinite(sum(goal))
            and self.mapper.extent.holds(goal.map_position)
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
