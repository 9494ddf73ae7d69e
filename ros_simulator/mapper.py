"""A drone's voxel map, fed with depth images."""

import math
from collections import deque
from collections.abc import Iterable

import numpy as np
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import Image
from zlr_flight import Camera, Trajectory, VoxelMap

from core_sim.errors import InputError
from core_sim.settings import Settings
from ros_simulator.camera import lens_for
from ros_simulator.chart import Extent
from ros_simulator.messages import read_depth, read_placement
from ros_simulator.options import Options, voxels_per_cell

MOST_VOXELS = 200_000_000  # 250 x 250 x 3 m; at two bytes each, a drone stays under 1 GB
SLAB = 0.3  # metres above and below the drone in which an obstacle is in its way
SAME_MOMENT = 0.03  # seconds between an image and its pose


def voxel_counts(extent: Extent, options: Options, settings: Settings) -> tuple[int, int, int]:
    """Along x, y and z. The lowest layer is the floor's."""
    per_cell = voxels_per_cell(settings)
    layers = round(options.wall_height * per_cell / extent.cell_size) + 1
    counts = extent.width * per_cell, extent.height * per_cell, layers
    if math.prod(counts) > MOST_VOXELS:
        size = " x ".join(f"{count * extent.cell_size / per_cell:.0f}" for count in counts)
        raise InputError(f"a world of {size} m has over {MOST_VOXELS:,} voxels")
    return counts


def slab(*heights: float) -> tuple[float, float]:
    """The heights that matter to a flight between these. The floor never does."""
    return max(round(min(heights), 1) - SLAB, SLAB), max(round(max(heights), 1), SLAB) + SLAB


class Mapper:
    def __init__(self, options: Options, settings: Settings) -> None:
        if options.bounds is None:
            raise InputError("option bounds: the planner needs west,south,east,north in metres")
        try:
            self.extent = Extent.within(options.bounds, settings.CELL_SIZE)
        except ValueError as error:
            raise InputError(f"option bounds: {error}") from None
        per_cell = voxels_per_cell(settings)
        side = settings.CELL_SIZE / per_cell
        counts = voxel_counts(self.extent, options, settings)
        self.map = VoxelMap((*self.extent.bounds[:2], -side), side, counts, per_cell)
        self.map.set_slab(*slab(options.height))

        self._lens = lens = lens_for(options, settings)
        reach = min(settings.SENSOR_RANGE, lens.range)
        # Rays that are closer than half a voxel at their ends add nothing.
        self._stride = max(int(side / 2 * min(lens.fx, lens.fy) / reach), 1)
        self._camera = Camera(*lens.thinned(self._stride, reach))
        self.images: deque[Image] = deque(maxlen=2)
        self.poses: deque[PoseStamped] = deque(maxlen=8)

    def fuse(self, teammates: Iterable[Trajectory]) -> bool:
        """Fuse the newest image whose pose has come, if any. Teammates are left out of the map."""
        pairs = [
            (image, pose)
            for image in self.images
            for pose in self.poses
            if abs((image.header.stamp - pose.header.stamp).to_sec()) <= SAME_MOMENT
        ]
        if not pairs:
            return False
        image, pose = pairs[-1]
        while self.images.popleft() is not image:
            pass
        if (image.width, image.height) != self._lens[:2]:
            expected = f"{self._lens.width}x{self._lens.height}"
            raise ValueError(f"it has {image.width}x{image.height} pixels, not {expected}")
        depth = read_depth(image)[:: self._stride, :: self._stride]
        time = image.header.stamp.to_sec()
        drones = np.reshape([other.at(time).position for other in teammates], (-1, 3))
        self.map.fuse(self._camera, depth, *read_placement(pose.pose), drones)
        return True
