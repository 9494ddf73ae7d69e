"""The stack's own settings, and the only place for their defaults. Each is a ROS parameter."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from zlr_flight import Vehicle

from core_sim.errors import InputError
from core_sim.options import parse_changes
from core_sim.settings import (
    Count,
    Drones,
    Listed,
    Natural,
    NonNegative,
    Settings,
    first_fault,
    load_settings,
    suggestion,
)

WIDEST_VIEW = 150  # degrees; a pinhole's pixels crowd to its edges as the view nears 180
ONLY_IN_2D = "PACKET_LOSS", "RADIO_DELAY", "SENSOR_DROPOUT", "FAILED_DRONES"
RACER_SENSOR: dict[str, Any] = {"FOV": 79, "SENSOR_RANGE": 4.5}


class Options(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    map: str = "rooms/test"  # a file, a .pcd, or a split, which stands for its first map
    drones: Drones = 4
    drone: Count = 1  # which of them a node belongs to
    seed: Natural = 0  # of the launch places
    policy: str = "pretrained"  # or a heuristic, or a weights file
    decision_rate: Annotated[float, Field(ge=0, le=10)] = 0  # Hz; 0 decides on arrival alone
    out: str = ""  # the folder for the metrics; default: results/<timestamp>
    overwrite: bool = False  # replace an earlier episodes.csv there

    height: Annotated[float, Field(ge=0.6)] = 1.0  # metres above the floor
    wall_height: Annotated[float, Field(le=6.4)] = 3.0  # of a 2D map's walls, and of the voxel map
    # x and y of the lower left and the upper right corner of a fence. Our simulator sets them.
    bounds: Annotated[tuple[float, float, float, float], Listed] | None = None

    floor: float | None = None  # its z in a .pcd file; default: found from the points
    frame: str = ""  # that the team maps in; default: the odometry's, or for a policy its grid's
    use_tf: bool = True  # False takes all frames for one

    camera: Literal["training", "racer"] = "training"  # FOV and SENSOR_RANGE, or RACER's camera
    depth_width: Annotated[int, Field(ge=16, le=1280)] = 240  # pixels of the training camera
    depth_height: Annotated[int, Field(ge=3, le=960)] = 15
    vertical_fov: Annotated[float, Field(ge=20, le=WIDEST_VIEW)] = 60
    zero_is_miss: bool = False  # a depth of 0 means "nothing in range", and not "no reading"

    # Our simulator adds these faults. The planner's map allows for `depth_noise` on any drone.
    depth_noise: Annotated[float, Field(ge=0, le=0.1)] = 0  # deviation, as a share of the depth
    depth_dropout: Annotated[float, Field(ge=0, lt=1)] = 0  # the share of pixels with no reading
    odometry_noise: Annotated[float, Field(ge=0, le=0.1)] = 0  # deviation of a position, in metres
    latency: Annotated[float, Field(ge=0, le=0.4)] = 0  # seconds that odometry and images are late

    body_radius: Annotated[float, Field(ge=0.1, le=0.5)] = 0.322  # RACER's arm and propeller
    margin: Annotated[float, Field(ge=0.02, le=0.3)] = 0.04  # the least from the body to a wall
    per_axis_limits: bool = False  # the next two bound each axis, as RACER's do, and not the norm
    max_speed: Annotated[float, Field(ge=0.2, le=5)] = 1.5
    max_acceleration: Annotated[float, Field(ge=0.2, le=5)] = 1.0
    max_yaw_rate: Annotated[float, Field(ge=20, le=180)] = 80  # degrees a second

    lockstep: bool = False  # take steps when our simulator says so, and not by the clock
    pace: NonNegative = 0  # the most simulated seconds in a second; 0 is as fast as it goes
    linger: bool = False  # stay when the mission is over, so that the windows do

    @property
    def launch_room(self) -> float:
        """Metres around a drone's centre that are clear where it starts."""
        return round(self.body_radius + self.margin + 0.24, 1)


def configure(values: Mapping[str, Any]) -> tuple[Options, Settings]:
    """From ROS parameters. Empty ones keep their defaults.

    `set` holds NAME=VALUE words: options in lower case, settings of `parameter.py` in capitals.
    """
    values = {name: value for name, value in values.items() if value != ""}
    words = str(values.pop("set", "")).split()
    own = [word for word in words if word[0].islower() and "=" in word]
    options = _validated(values | dict(word.split("=", 1) for word in own))
    changes = parse_changes(word for word in words if word not in own)
    if "DRONES" in changes:
        raise InputError("setting DRONES: give the team's size as drones:=N")
    preset = RACER_SENSOR if options.camera == "racer" else {}
    settings = load_settings(**(preset | changes)).replace(DRONES=options.drones)
    if settings.RADIO_MODEL != "range":
        raise InputError("setting RADIO_MODEL: the ROS nodes have only the range model")
    for name in ONLY_IN_2D:
        if getattr(settings, name):
            raise InputError(f"setting {name}: only the 2D simulator has this fault")
    if options.wall_height < options.height + 0.5:
        raise InputError(f"option wall_height: must be 0.5 above the height of {options.height:g}")
    if options.bounds and not all(map(float.__lt__, options.bounds[:2], options.bounds[2:])):
        raise InputError("option bounds: give west,south,east,north in metres")
    return options, settings


def vehicle_for(options: Options, settings: Settings) -> Vehicle:
    return Vehicle(
        options.body_radius,
        options.margin + 2 * options.odometry_noise,
        options.max_speed,
        options.max_acceleration,
        math.radians(options.max_yaw_rate),
        options.per_axis_limits,
        math.radians(settings.FOV),
        settings.SENSOR_RANGE,
    )


def voxels_per_cell(settings: Settings) -> int:
    """Voxels are 0.1 m, or the next smaller size that divides a cell."""
    return math.ceil(settings.CELL_SIZE / 0.1 - 1e-9)


def _validated(values: Mapping[str, Any]) -> Options:
    for name in values.keys() - Options.model_fields.keys():
        raise InputError(f"unknown option {name}{suggestion(name, Options)}")
    try:
        return Options.model_validate(values)
    except ValidationError as error:
        (name, *_), cause = first_fault(error)
        raise InputError(f"option {name}={values[name]}: {cause}") from None
