"""Maps saved for ROS's map_server: a YAML file and the image that it names."""

from pathlib import Path
from typing import Literal

import numpy as np
import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from core_sim.arrays import Bools
from core_sim.errors import InputError
from core_sim.kernels.grid import MAX_SIDE
from core_sim.maps.images import ROS_UNKNOWN_GREY, open_image
from core_sim.settings import Chance, Positive, first_fault

SUFFIXES = (".yaml", ".yml")
MAX_BYTES = 1 << 16


class Description(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)

    image: str
    resolution: Positive
    origin: tuple[float, float, float] = (0, 0, 0)
    negate: bool = False
    occupied_thresh: Chance = 0.65
    free_thresh: Chance = 0.196
    mode: Literal["trinary", "scale", "raw"] = "trinary"


def describe(path: Path) -> Description:
    """The file's fields, with `image` as a path that can be opened."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: over {MAX_BYTES} bytes, so not a ROS map's YAML file")
        description = Description.model_validate(yaml.safe_load(path.read_bytes()))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
    except ValidationError as error:
        place, cause = first_fault(error)
        cause = f"{place[0]}: {cause}" if place else "it has no fields"
        raise InputError(f"{path}: not a ROS map: {cause}") from None
    description.image = str(path.parent / description.image)
    return description


def read_ros_map(path: Path, cell_size: float) -> tuple[Bools, tuple[int, int]]:
    """The free cells, with anything unknown as wall; and the cell at the map frame's origin."""
    about = describe(path)
    try:
        image = open_image(Path(about.image))
    except InputError as error:
        raise InputError(f"{path}: its image {error}") from None
    ratio = cell_size / about.resolution
    if max(image.size) / ratio > MAX_SIDE:
        raise InputError(f"{path}: more than {MAX_SIDE} cells of {cell_size} m a side")

    grey = np.asarray(image.convert("L", (1 / 3, 1 / 3, 1 / 3, 0) if image.mode == "RGB" else None))
    values = np.arange(256)
    occupancy = values / 100 if about.mode == "raw" else (255 - values) / 255
    is_free = (occupancy < about.free_thresh) & (occupancy <= about.occupied_thresh)
    is_free[ROS_UNKNOWN_GREY] = False  # even under the free_thresh of 0.25 that ROS 2 saves
    free = (is_free[::-1] if about.negate else is_free)[grey]
    for axis, pixels in enumerate(free.shape):
        firsts = (np.arange(np.ceil(pixels / ratio - 1e-6)) * ratio + 1e-6).astype(int)
        free = np.logical_and.reduceat(free, firsts, axis)

    x, y, yaw = about.origin  # of the lower left corner, with y up
    right, up = -x * np.cos(yaw) - y * np.sin(yaw), x * np.sin(yaw) - y * np.cos(yaw)
    return free, (int(right // cell_size), int((image.height * about.resolution - up) // cell_size))
