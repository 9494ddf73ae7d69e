"""The flight library: metres, seconds and radians, z up. The C++ headers explain each part."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from core_sim.arrays import Floats, Ints

BODY_RADIUS: float
NEAR_ENOUGH: float
ODOMETRY_STEP: float
WORLD_LAYERS: int
POSITION_GAIN: Floats
VELOCITY_GAIN: Floats

class Setpoint:
    position: Floats
    velocity: Floats
    acceleration: Floats
    yaw: float
    yaw_rate: float

class Trajectory:
    start: float
    stop: float
    end: float
    points: Floats
    step: float
    yaws: list[float]
    yaw_step: float
    def __init__(
        self, start: float, points: ArrayLike, step: float, yaws: Sequence[float], yaw_step: float
    ) -> None: ...
    @staticmethod
    def hover(start: float, position: ArrayLike, yaw: float) -> Trajectory: ...
    def at(self, time: float) -> Setpoint: ...

class Quadrotor:
    position: Floats
    velocity: Floats
    rotation: Floats
    body_rates: Floats
    rotor_speeds: Floats
    def __init__(self, position: ArrayLike, yaw: float) -> None: ...
    def follow(self, trajectory: Trajectory, since: float, until: float) -> Floats: ...

class Camera:
    def __init__(
        self, width: int, height: int, fx: float, fy: float, cx: float, cy: float, range: float
    ) -> None: ...

class World:
    def __init__(self, columns: Ints, corner: ArrayLike, side: float) -> None: ...
    def render(
        self, camera: Camera, position: ArrayLike, rotation: Floats, drones: Floats
    ) -> Floats: ...
    def clearance(self, positions: Floats) -> float: ...

class VoxelMap:
    def __init__(self, corner: ArrayLike, side: float, size: ArrayLike, per_cell: int) -> None: ...
    def fuse(
        self, camera: Camera, depth: Floats, position: ArrayLike, rotation: Floats, drones: Floats
    ) -> None: ...
    def set_slab(self, low: float, high: float) -> None: ...
    def set_hearsay(self, cells: Ints) -> None: ...
    def grid(self) -> Ints: ...
    def cloud(self) -> Floats: ...
    def occupancy(self, point: ArrayLike) -> int: ...
    def clearance(self, point: ArrayLike) -> float: ...

class Limits:
    def __init__(self, speed: float, acceleration: float, yaw_rate: float) -> None: ...

class Plan:
    trajectory: Trajectory | None
    shortfall: float
    length: float
    way: list[Floats]
    goes_all_the_way: bool

class Planner:
    def __init__(
        self, map: VoxelMap, teammates: Sequence[Trajectory], limits: Limits, time: float
    ) -> None: ...
    def plan(
        self,
        current: Trajectory,
        goal: ArrayLike,
        yaw: float,
        looks_ahead: bool,
        earlier: Sequence[Floats],
    ) -> Plan: ...
    def on_the_spot(self, current: Trajectory, yaw: float, climb: float) -> Trajectory: ...
    def give_up(self, current: Trajectory) -> Trajectory: ...
    def first_conflict(self, current: Trajectory) -> float: ...
    def geometric_search(self, start: ArrayLike, goal: ArrayLike) -> list[Floats]: ...
    def kinodynamic_search(
        self, start: ArrayLike, velocity: ArrayLike, target: ArrayLike
    ) -> tuple[list[Floats], float] | None: ...
    def cost(
        self, current: Trajectory, seed: ArrayLike, duration: float, nudge: Floats
    ) -> tuple[float, Floats]: ...
