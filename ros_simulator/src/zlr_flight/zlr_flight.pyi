"""The flight library: metres, seconds and radians, z up. The C++ headers explain each part."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from core_sim.arrays import Bytes, Floats, Ints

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
        self, camera: Camera, position: ArrayLike, rotation: Floats, drones: Floats, radius: float
    ) -> Floats: ...
    def clearance(self, positions: Floats) -> float: ...

class ColumnMap:
    def __init__(self, states: Ints, side: float, per_cell: int, room: float, /) -> None: ...
    def grid(self) -> Ints: ...
    def links(self) -> Bytes: ...

class VoxelMap:
    def __init__(
        self, corner: ArrayLike, side: float, size: ArrayLike, per_cell: int, room: float, /
    ) -> None: ...
    def grown(self, corner: ArrayLike, side: float, size: ArrayLike, /) -> VoxelMap: ...
    def fuse(
        self,
        origin: ArrayLike,
        directions: Floats,
        lengths: Floats,
        reach: float,
        noise: float,
        drones: Floats,
        mask: float,
        /,
    ) -> None: ...
    def set_slab(self, low: float, high: float, /) -> None: ...
    def set_fence(self, low: ArrayLike, high: ArrayLike, /) -> None: ...
    def hear(self, news: Bytes, first_column: ArrayLike, /) -> None: ...
    def news(self) -> Bytes: ...
    def grid(self) -> Ints: ...
    def cloud(self) -> Floats: ...
    def occupancy(self, point: ArrayLike, /) -> int: ...
    def clearance(self, point: ArrayLike, /) -> float: ...
    def wall_clearance(self, point: ArrayLike, /) -> float: ...

class TransformBuffer:
    def add(
        self, parent: str, child: str, time: float, values: Sequence[float], is_static: bool, /
    ) -> None: ...
    def lookup(self, target: str, source: str, time: float, /) -> list[float]: ...

class Vehicle:
    room: float  # the clearance that its centre needs to pass
    def __init__(
        self,
        radius: float,
        margin: float,
        speed: float,
        acceleration: float,
        yaw_rate: float,
        per_axis: bool,
        fov: float,
        range: float,
        /,
    ) -> None: ...

class Plan:
    trajectory: Trajectory | None
    shortfall: float
    length: float
    way: list[Floats]
    goes_all_the_way: bool

class Planner:
    def __init__(
        self, map: VoxelMap, teammates: Sequence[Trajectory], vehicle: Vehicle, time: float, /
    ) -> None: ...
    def plan(
        self,
        current: Trajectory,
        goal: ArrayLike,
        yaw: float,
        yaw_mode: str,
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
