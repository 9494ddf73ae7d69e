"""The depth camera: the training sensor's view, or RACER's."""

import math
from typing import NamedTuple

import numpy as np
from sensor_msgs.msg import CameraInfo

from core_sim.errors import InputError
from core_sim.settings import Settings
from ros_simulator.options import WIDEST_VIEW, Options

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

    @classmethod
    def of(cls, info: CameraInfo) -> "Lens":
        """Of the rectified image, after its region of interest and its binning."""
        k, p, roi = info.K, info.P, info.roi
        fx, fy, cx, cy = (p[0], p[5], p[2], p[6]) if p[0] else (k[0], k[4], k[2], k[5])
        if not (fx > 0 and fy > 0 and math.isfinite(fx + fy + cx + cy)):
            raise ValueError("camera_info has no focal length: calibrate the camera")
        across, down = info.binning_x or 1, info.binning_y or 1
        width, height = (roi.width or info.width) // across, (roi.height or info.height) // down
        cx, cy = (cx - roi.x_offset) / across, (cy - roi.y_offset) / down
        return cls(width, height, fx / across, fy / down, cx, cy, math.inf)

    def thinned(self, stride: int, reach: float) -> "Lens":
        """Of `image[::stride, ::stride]`."""
        width, height = math.ceil(self.width / stride), math.ceil(self.height / stride)
        fx, fy, cx, cy = (pixels / stride for pixels in self[2:6])
        return Lens(width, height, fx, fy, cx, cy, reach)


RACER = Lens(640, 480, 387.229, 387.229, 321.046, 243.449, 5)


def lens_for(options: Options, settings: Settings) -> Lens:
    if options.camera == "racer":
        return RACER
    if settings.FOV > WIDEST_VIEW:
        raise InputError(f"setting FOV={settings.FOV:g}: a depth camera sees {WIDEST_VIEW} at most")
    cx, cy = (options.depth_width - 1) / 2, (options.depth_height - 1) / 2
    fx = cx / math.tan(math.radians(settings.FOV / 2))
    fy = cy / math.tan(math.radians(options.vertical_fov / 2))
    return Lens(options.depth_width, options.depth_height, fx, fy, cx, cy, settings.SENSOR_RANGE)
