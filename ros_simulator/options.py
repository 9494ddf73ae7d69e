"""The stack's own settings, and the only place for their defaults. Each is a ROS parameter."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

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
RACER_YAW: dict[str, Any] = {"YAW_MODE": "path"}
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

    height: Annotated[float, Field(ge=0.6)] = 1.0  # metres above the floor
    wall_height: Annotated[float, Field(le=6.4)] = 3.0  # of a 2D map's walls, and of the voxel map
    # x and y of the lower left and the upper right corner. Our simulator sets them.
    bounds: Annotated[tuple[float, float, float, float], Listed] | None = None

    camera: Literal["training", "racer"] = "training"  # FOV and SENSOR_RANGE, or RACER's camera
    depth_width: Annotated[int, Field(ge=16, le=1280)] = 240  # pixels of the training camera
    depth_height: Annotated[int, Field(ge=3, le=960)] = 15
    vertical_fov: Annotated[float, Field(ge=20, le=WIDEST_VIEW)] = 60

    max_speed: Annotated[float, Field(ge=0.2, le=5)] = 1.5
    max_acceleration: Annotated[float, Field(ge=0.2, le=5)] = 1.0
    max_yaw_rate: Annotated[float, Field(ge=20, le=180)] = 80  # degrees a second

    lockstep: bool = False  # take steps when our simulator says so, and not by the clock
    pace: NonNegative = 0  # the most simulated seconds in a second; 0 is as fast as it goes
    linger: bool = False  # stay when the mission is over, so that the windows do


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
    preset = RACER_YAW | (RACER_SENSOR if options.camera == "racer" else {})
    settings = load_settings(**(preset | changes)).replace(DRONES=options.drones)
    if settings.FOV > WIDEST_VIEW:
        raise InputError(f"setting FOV={settings.FOV:g}: a depth camera sees {WIDEST_VIEW} at most")
    if settings.RADIO_MODEL != "range":
        raise InputError("setting RADIO_MODEL: the ROS nodes have only the range model")
    if options.wall_height < options.height + 0.5:
        raise InputError(f"option wall_height: must be 0.5 above the height of {options.height:g}")
    return options, settings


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
