"""The YAML file that says how to read an image: ROS map_server's, with a start and an outline."""

import math
import re
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import yaml
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from core_sim.arrays import Bools
from core_sim.errors import InputError
from core_sim.maps.images import ROS_UNKNOWN_GREY, open_image
from core_sim.settings import Chance, first_fault

SUFFIXES = (".yaml", ".yml")
MAX_BYTES = 1 << 16

Pixel = Annotated[float, Field(ge=0, le=1e6)]
Corners = Annotated[list[tuple[Pixel, Pixel]], Field(min_length=3)]


class Description(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)

    image: str
    resolution: Annotated[float, Field(ge=0.001)]
    origin: tuple[float, float, float] = (0, 0, 0)
    negate: bool | None = None
    occupied_thresh: Chance = 0.65
    free_thresh: Chance = 0.196
    mode: Literal["trinary", "scale", "raw"] = "trinary"
    start: tuple[Pixel, Pixel] | None = None
    outline: Corners | Literal["page"] | None = None

    @field_validator("outline", mode="before")
    @classmethod
    def _corners_of_a_box(cls, outline: object) -> object:
        match outline:
            case [int() | float() as left, top, right, bottom]:
                return [(left, top), (right, top), (right, bottom), (left, bottom)]
            case [[_, _], _, _, *_] | "page" | None:
                return outline
        raise ValueError("write [left, top, right, bottom], a list of [x, y] corners, or page")

    @property
    def has_thresholds(self) -> bool:
        """If not, the image is read as a drawing."""
        return bool(self.model_fields_set & {"occupied_thresh", "free_thresh", "mode"})

    def open(self) -> Image.Image:
        unknown = 255 - ROS_UNKNOWN_GREY if self.negate else ROS_UNKNOWN_GREY
        return open_image(Path(self.image), unknown if self.mode == "scale" else None)

    def free_pixels(self, image: Image.Image) -> Bools:
        """By map_server's rules, with anything unknown as wall."""
        mean = (1 / 3, 1 / 3, 1 / 3, 0) if image.mode == "RGB" else None
        values = np.arange(256)
        occupancy = values / 100 if self.mode == "raw" else (255 - values) / 255
        is_free = (occupancy < self.free_thresh) & (occupancy <= self.occupied_thresh)
        is_free[ROS_UNKNOWN_GREY] = False  # even under the free_thresh of 0.25 that ROS 2 saves
        return (is_free[::-1] if self.negate else is_free)[np.asarray(image.convert("L", mean))]

    def origin_pixel(self, height: int) -> tuple[float, float]:
        """Where the map frame's origin lies in an image of that height."""
        x, y, yaw = self.origin  # of the lower left corner, with y up
        right, up = -x * math.cos(yaw) - y * math.sin(yaw), x * math.sin(yaw) - y * math.cos(yaw)
        return right / self.resolution, height - up / self.resolution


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


def descriptions_in(folder: Path) -> dict[Path, Path]:
    """For each image that a YAML file in the folder names, that file; best, one of its own stem."""
    found: dict[Path, Path] = {}
    for path in sorted(folder.glob("*.[yY]*[lL]")):
        image = image_of(path) if path.suffix.lower() in SUFFIXES else None
        if image and (image not in found or image.stem == path.stem):
            found[image] = path
    return found


def image_of(path: Path) -> Path | None:
    """Even if the file has a fault: its image must not then be read as if it had no scale."""
    try:
        return Path(describe(path).image).resolve()
    except InputError:
        if not path.is_file():
            return None
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        line = re.search(r"^image:[ \t]*(\S.*?)\s*$", file.read(MAX_BYTES), re.MULTILINE)
    return (path.parent / line[1].strip("'\"")).resolve() if line else None
