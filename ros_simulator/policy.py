"""The policy node: an occupancy grid and odometry in, a goal pose out."""

import math
from dataclasses import dataclass, field

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid
from zlr_msgs.msg import Packet, Report

from core_sim.arrays import Floats
from core_sim.decision import Goal, fallback_goal, set_aside_after
from core_sim.graph import build_graph
from core_sim.kernels.belief import Belief
from core_sim.kernels.grid import FREE, UNKNOWN, Grid
from core_sim.kernels.paths import Paths
from core_sim.kernels.survey import NO_CLUSTER
from core_sim.knowledge import Knowledge
from core_sim.settings import Settings
from ros_simulator.chart import Chart, GridMessage, grid_message, occupancy
from ros_simulator.chooser import named_chooser
from ros_simulator.drone import Onboard
from ros_simulator.mapper import SLAB
from ros_simulator.messages import Pose, pose_message
from ros_simulator.node import STEP, Every
from ros_simulator.options import Options
from ros_simulator.radio import PACKET_GAP, Radio

ARRIVAL_METRES, ARRIVAL_DEGREES = 0.9, 12  # a planner may move a goal away from a wall
AT_REST = 0.1  # m/s
SHORTEST_FLIGHT = 1  # second
PATIENCE, SLOWNESS = 10, 3  # a flight is given up after these seconds and so many times its due
WIDEST_LOOK = 145  # degrees; any larger turn might be taken the other way round


@dataclass
class Flight:
    goal: Floats  # in core_sim's frame, like all else here
    heading: float
    began: float
    deadline: float
    node: Floats | None = None  # of the viewpoint, if the policy chose one
    corners: Floats = field(default_factory=lambda: np.empty((0, 2)))
    watched: Floats | None = None  # frontier cells whose sighting ends it
    is_fruitful: bool = False
    is_refused: bool = False


class Policy(Onboard):
    chart: Chart  # its own grid and what it has heard, once there is a belief

    def __init__(self, options: Options, settings: Settings) -> None:
        self.choose, settings = named_chooser(options, settings)
        outputs = {"goal": PoseStamped, "belief": GridMessage, "/radio/packets": Packet}
        super().__init__(options, settings, outputs)
        self.radio = Radio(self.drone, settings)
        self.belief: Belief | None = None
        self.flight: Flight | None = None
        self.set_aside: Floats = np.empty((0, 2))
        self.decisions, self._decided = 0, 0.0
        self._visits: list[float] = []
        self._looks = math.ceil((360 - settings.FOV) / WIDEST_LOOK)  # still to take
        self._look = (360 - settings.FOV) / self._looks + ARRIVAL_DEGREES
        self._grid: OccupancyGrid | None = None
        self._packet_due = Every(PACKET_GAP)
        self.listen("grid", GridMessage, self._on_grid)
        self.listen("refused_goal", PoseStamped, self._on_refusal)
        self.listen("/radio/packets", Packet, self.radio.inbox.append)

    def step(self, now: float) -> None:
        if not self.locate(now):
            self.radio.inbox.clear()
            return
        here = self.pose.map_position
        self.radio.receive(here, now)
        speaks = self._packet_due(now)
        may_decide = self.flight is None or self._may_be_over(self.flight, now)
        if not (speaks or may_decide or self._reviews(now)) or not (belief := self._believe(now)):
            return
        if self.flight is None or self._is_over(self.flight, now):
            self._land(now)
            self._fly(self._look_around(now) if self._looks else self._decide(belief, now), now)
        elif self._reviews(now):
            # A flight whose node is chosen again goes on, or it could never be found hopeless.
            flight = self._decide(belief, now)
            if not np.array_equal(np.asarray(flight.node), np.asarray(self.flight.node)):
                self._land(now)
                self._fly(flight, now)
        elif not speaks:
            return
        self.send("belief", grid_message(occupancy(self.chart.cells), self.chart.extent, now))
        self.send("/radio/packets", self.radio.packet(self._report(belief, now), self.chart))

    def _on_grid(self, grid: OccupancyGrid) -> None:
        self._grid = grid

    def _on_refusal(self, goal: PoseStamped) -> None:
        if self.flight and abs(goal.header.stamp.to_sec() - self.flight.began) < STEP / 2:
            self.flight.is_refused = True

    def _believe(self, now: float) -> Belief | None:
        """Bring the belief up to date. What the drone has seen itself outranks what it heard."""
        if self._grid is None:
            self.warn(now, f"drone {self.drone}: no grid has come, so it has no goal", after=2)
            return None
        try:
            own = Chart.read(self._grid, self.settings.CELL_SIZE)
            heard = self.radio.chart or own
            extent = own.extent | heard.extent
            if not extent.holds(self.pose.map_position):
                raise ValueError("the drone is not on it")
        except ValueError as error:
            self.warn(now, f"drone {self.drone}: the grid gives no goal: {error}")
            return None
        seen, told = own.over(extent), heard.over(extent)
        cells = np.where(seen == UNKNOWN, told, seen)
        if self.belief and self.flight and not self.flight.is_fruitful:
            is_news = (seen != UNKNOWN) & (self.chart.over(extent) == UNKNOWN)
            self.flight.is_fruitful = bool(is_news.any())
        # Training's free space is all in one piece. A frontier that ran on into a sliver beyond
        # reach would have its node there, and so never be offered.
        frame = (-extent.left, -extent.top), extent.cell_size
        reached = Paths(Grid(cells, *frame), self.pose.map_position).reached()
        believed = np.where(reached | (cells != FREE), cells, np.uint8(UNKNOWN))
        if self.belief and extent == self.chart.extent:
            self.belief.update(believed)
        else:
            self.belief = Belief(believed, *frame, self.settings.CLUSTER_RADIUS)
        self.chart = Chart(cells, extent)
        return self.belief

    def _may_be_over(self, flight: Flight, now: float) -> bool:
        """All that can be told without the map."""
        return self._is_due(flight, now) or self._has_arrived(flight, now)

    def _is_over(self, flight: Flight, now: float) -> bool:
        # A flight that has shown nothing yet is flown to its very end.
        if self._has_arrived(flight, now) and (flight.is_fruitful or self.speed < AT_REST):
            return True
        return self._is_due(flight, now) or self._target_seen(flight, now)

    def _is_due(self, flight: Flight, now: float) -> bool:
        return now >= flight.deadline or (
            flight.is_refused and now - flight.began >= SHORTEST_FLIGHT
        )

    def _reviews(self, now: float) -> bool:
        """Whether the decision rate asks for a decision in flight."""
        is_chosen = self.flight is not None and self.flight.node is not None
        return is_chosen and (now - self._decided + STEP / 2) * self.options.decision_rate >= 1

    def _has_arrived(self, flight: Flight, now: float) -> bool:
        return (
            now - flight.began >= SHORTEST_FLIGHT
            and math.dist(self.pose.map_position, flight.goal) <= ARRIVAL_METRES
            and abs(self.pose.z - self.options.height) <= SLAB
            and abs(math.remainder(self.pose.map_heading - flight.heading, 360)) <= ARRIVAL_DEGREES
        )

    def _target_seen(self, flight: Flight, now: float) -> bool:
        if flight.watched is None or now - flight.began < SHORTEST_FLIGHT:
            return False
        rows, columns = self.chart.extent.index(flight.watched)
        unknown = np.pad(self.chart.cells == UNKNOWN, 1)
        beside = [unknown[rows + v, columns + u] for v, u in ((0, 1), (2, 1), (1, 0), (1, 2))]
        return bool(1 - np.any(beside, 0).mean() >= self.settings.TARGET_SEEN_SHARE)

    def _fly(self, flight: Flight, now: float) -> None:
        self.flight, goal = flight, Pose.from_map(flight.goal, flight.heading, self.options.height)
        self.send("goal", pose_message(goal, now))

    def _land(self, now: float) -> None:
        """Note where the flight went, and set its node aside if it failed or showed nothing."""
        flight = self.flight
        if flight is None or flight.node is None:
            return
        arrived = self._has_arrived(flight, now)
        goal = Goal(flight.node, flight.heading, flight.corners)
        failed = flight.is_refused or now >= flight.deadline
        self.set_aside = set_aside_after(goal, self.set_aside, arrived, flight.is_fruitful, failed)
        places = [*(flight.corners if arrived else ()), self.pose.map_position]
        self._visits += [value for x, y in places for value in (now, float(x), float(y))]

    def _look_around(self, now: float) -> Flight:
        """Training starts from a scan all round, so the drone starts by turning on the spot."""
        self._looks -= 1
        heading = self.pose.map_heading + self._look
        return Flight(self.pose.map_position, heading, now, now + PATIENCE)

    def _decide(self, belief: Belief, now: float) -> Flight:
        here, heading, radio = self.pose.map_position, self.pose.map_heading, self.radio
        teammates, visited = radio.teammates(now), radio.visited(self._visits)
        knowledge = Knowledge(belief, here, heading, now, teammates, visited, self.set_aside)
        graph = build_graph(knowledge, self.settings)
        if graph is None:
            goal = fallback_goal(knowledge)
            return Flight(goal.stop, heading, now, goal.until)
        self.decisions, self._decided = self.decisions + 1, now
        choice, heading, _ = self.choose(knowledge, graph)
        views = graph.viewpoints
        route, deadline = (
            views.routes[choice],
            now + PATIENCE + SLOWNESS * self._due(views.lengths[choice]),
        )
        flight = Flight(route[-1], heading, now, deadline, views.nodes[choice], route[1:-1])
        if self.settings.REPLAN == "target_seen" and views.clusters[choice] != NO_CLUSTER:
            flight.watched = belief.cluster_cells(views.clusters[choice])
        return flight

    def _due(self, metres: float) -> float:
        """Seconds for a flight and a half turn."""
        return metres / self.options.max_speed + 180 / self.options.max_yaw_rate

    def _report(self, belief: Belief, now: float) -> Report:
        assert self.flight is not None
        goal = self.flight.goal if self.flight.node is None else self.flight.node
        return Report(
            drone=self.drone,
            time=now,
            position=self.pose.map_position.tolist(),
            heading=self.pose.map_heading,
            goal=goal.tolist(),
            goal_heading=self.flight.heading,
            free_cells=belief.free_cells,
            decisions=self.decisions,
            visits=self._visits.copy(),
        )
