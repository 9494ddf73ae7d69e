"""How a mission goes, judged from the true world and the odometry at 200 Hz."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from nav_msgs.msg import OccupancyGrid
from zlr_flight import ODOMETRY_STEP
from zlr_msgs.msg import Packet

from core_sim.arrays import Bools, Floats
from core_sim.kernels.grid import FREE
from core_sim.launch import launch_scan, time_limit
from core_sim.metrics import Metrics
from core_sim.settings import Settings
from ros_simulator.arena import Arena
from ros_simulator.grid_map import GridMap
from ros_simulator.options import Options
from ros_simulator.radio import read_grid_map

IDLE_FOR, SILENCE = 4, 10  # seconds of a team with nothing to do; and of a policy that has died


@dataclass
class Safety:
    """The worst of any drone at any moment. Distances are from a drone's centre."""

    collisions: int = 0  # steps in which a body touched a wall, the floor or another
    least_clearance: float = math.inf  # measured up to 1 m
    least_separation: float = math.inf  # horizontal
    top_speed: float = 0
    top_acceleration: float = 0


class Judge:
    def __init__(self, arena: Arena, options: Options, settings: Settings) -> None:
        self.arena, self.options, self.settings, drones = arena, options, settings, settings.DRONES
        self._cells = np.flatnonzero(arena.graded)
        self._after_launch = launch_scan(arena.site, settings)[1].array.ravel()[self._cells] != FREE
        self._sensed = np.zeros((drones, len(self._cells)), bool)
        self._busy_at = 0.0  # when a drone last had something left to fly to
        self._packets: dict[int, Packet] = {}
        self._velocities: Floats = np.zeros((drones, 1, 3))
        self._milestone: tuple[float, float] | None = None
        self.time_limit = time_limit(arena.site, settings, drones)
        self.time = self.exploration_rate = 0.0
        self.success = self.is_stuck = False
        self.lengths = np.zeros(drones)
        self.safety = Safety()

    @property
    def done(self) -> bool:
        return self.success or self.is_stuck or self.time >= self.time_limit

    def see_grid(self, drone: int, grid: OccupancyGrid) -> None:
        self._sensed[drone - 1] = self._known(GridMap.read(grid, self.settings, 0))

    def hear(self, packet: Packet) -> None:
        self._packets[packet.reports[0].drone] = packet

    def see_flight(self, odometry: Floats) -> None:
        """[drone, sample]: position and velocity."""
        positions, velocities, safety = odometry[..., :3], odometry[..., 3:], self.safety
        speeds = np.linalg.norm(velocities, axis=2)
        changes = np.diff(velocities, axis=1, prepend=self._velocities)
        self._velocities = velocities[:, -1:]
        self.lengths += speeds.sum(1) * ODOMETRY_STEP
        clearance = self.arena.world.clearance(positions.reshape(-1, 3))
        first, second = np.triu_indices(len(positions), 1)
        gaps = np.linalg.norm(positions[first, :, :2] - positions[second, :, :2], axis=2)
        separation = float(gaps.min(initial=math.inf))
        safety.collisions += min(clearance, separation / 2) < self.options.body_radius
        safety.least_clearance = min(safety.least_clearance, clearance)
        safety.least_separation = min(safety.least_separation, separation)
        safety.top_speed = max(safety.top_speed, float(speeds.max()))
        acceleration = float(np.linalg.norm(changes, axis=2).max()) / ODOMETRY_STEP
        safety.top_acceleration = max(safety.top_acceleration, acceleration)

    def score(self, now: float) -> None:
        self.time, needed = now, self.settings.SUCCESS_RATE - 1e-9
        self.exploration_rate = int(np.count_nonzero(self._sensed.any(0))) / len(self._cells)
        reports = [packet.reports[0] for packet in self._packets.values()]
        alive = [report.is_finished for report in reports if now - report.time < SILENCE]
        if not (alive and all(alive) and len(reports) == len(self._sensed)):
            self._busy_at = now
        self.is_stuck = now - self._busy_at > IDLE_FOR
        if self._milestone is None and self.exploration_rate >= 0.9:
            self._milestone = now, float(self.lengths.max())
        self.success = self.exploration_rate >= needed and (
            self.settings.SUCCESS_SCOPE == "team" or self._least_informed_rate() >= needed
        )

    def metrics(self) -> Metrics:
        viewers = self._sensed[:, self._after_launch].sum(0)
        longest = float(self.lengths.max())
        time_to_90, length_to_90 = self._milestone or (self.time, longest)
        return Metrics(
            success=bool(self.success),
            exploration_rate=self.exploration_rate,
            completion_time=self.time,
            mean_path_length=float(self.lengths.mean()),
            max_path_length=longest,
            overlap=int((viewers > 1).sum()) / max(int((viewers > 0).sum()), 1),
            decisions=sum(packet.reports[0].decisions for packet in self._packets.values()),
            time_to_90=time_to_90,
            length_to_90=length_to_90,
            least_informed_rate=self._least_informed_rate(),
        )

    def row(self) -> dict[str, Any]:
        """The columns of `learner.evaluate`'s episodes.csv, and then those of `Safety`."""
        options = self.options
        episode = {
            "policy": options.policy,
            "map": self.arena.site.name,
            "seed": options.seed,
            "drones": options.drones,
        }
        return episode | asdict(self.metrics()) | {"area": self.arena.area} | asdict(self.safety)

    def summary(self) -> str:
        failure = "nothing that is left can be reached" if self.is_stuck else "out of time"
        ending = "success" if self.success else failure
        return (
            f"{ending}: {self.exploration_rate:.1%} of {self.arena.area:.0f} m² explored in "
            f"{self.time:.0f} s; longest path {self.lengths.max():.0f} m; "
            f"{self.safety.collisions} collisions"
        )

    def _known(self, grid_map: GridMap) -> Bools:
        return grid_map.over(self.arena.extent).ravel()[self._cells] == FREE

    def _least_informed_rate(self) -> float:
        """From what each drone last broadcast, or from its own grid if it never did."""
        known = self._sensed.sum(1)
        for drone, packet in self._packets.items():
            known[drone - 1] = self._known(read_grid_map(packet, self.settings.CELL_SIZE)[0]).sum()
        return float(known.min() / len(self._cells))
