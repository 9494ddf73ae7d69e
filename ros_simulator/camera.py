"""The depth camera: the training sensor's view, or RACER's."""

import math
from typing import NamedTuple

import numpy as np

from core_sim.settings import Settings
from ros_simulator.options import Options

OPTICAL_AXES = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])  # in the body's frame, as columns


class Lens(NamedTuple):
    """The arguments of `zlr_flight.Camera`."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    range: float

    def thinned(self, stride: int, reach: float) -> "Lens":
        """Of `image[::stride, ::stride]`."""
        width, height = math.ceil(self.width / stride), math.ceil(self.height / stride)
        fx, fy, cx, cy = (pixels / stride for pixels in self[2:6])
        return Lens(width, height, fx, fy, cx, cy, reach)


RACER = Lens(640, 480, 387.229, 387.229, 321.046, 243.449, 5)


def lens_for(options: Options, settings: Settings) -> Lens:
    if options.camera == "racer":
        return RACER
    cx, cy = (options.depth_width - 1) / 2, (options.depth_height - 1) / 2
    fx = cx / math.tan(math.radians(settings.FOV / 2))
    fy = cy / math.tan(math.radians(options.vertical_fov / 2))
    return Lens(options.depth_width, options.depth_height, fx, fy, cx, cy, settings.SENSOR_RANGE)
