"""From depth images and point clouds to rays in the planner's frame."""

import math
from collections import deque
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import CameraInfo, Image, PointCloud2

from core_sim.arrays import Floats
from core_sim.errors import InputError
from ros_simulator.camera import Lens, lens_for
from ros_simulator.drone import Onboard
from ros_simulator.frames import NoTransformError
from ros_simulator.messages import read_cloud, read_depth, read_placement
from ros_simulator.options import voxels_per_cell

SAME_MOMENT = 0.03  # seconds between an image and its pose
KEPT = 8  # messages that may wait for their poses
MOST_POINTS = 30_000  # of a cloud, at random
ON_BOARD = 1  # metres; a cloud whose frame is farther from the drone is a registered one


class Scan(NamedTuple):
    origin: Floats
    directions: Floats  # (n, 3), of unit length
    lengths: Floats  # to the echoes; infinite for a miss, and NaN for no reading
    reach: float
    time: float


class RangeSensor:
    """Raises ValueError, with the cause, for a message that it cannot use."""

    def __init__(self, node: Onboard) -> None:
        self._node = node
        self._images: deque[Image] = deque(maxlen=KEPT)
        self._clouds: deque[PointCloud2] = deque(maxlen=KEPT)
        self._poses: deque[PoseStamped] = deque(maxlen=4 * KEPT)
        self._info: deque[CameraInfo] = deque(maxlen=1)
        self._rng = np.random.default_rng(0)
        node.listen("depth", Image, self._images.append)
        node.listen("points", PointCloud2, self._clouds.append)
        node.listen("camera_pose", PoseStamped, self._poses.append)
        node.listen("camera_info", CameraInfo, self._info.append)

    def scans(self) -> list[Scan]:
        """The newest image and the newest cloud that can be placed. Older ones are dropped."""
        scans, fault = [], None
        for waiting, read in ((self._images, self._of_image), (self._clouds, self._of_cloud)):
            for newer, message in enumerate(reversed(waiting)):
                try:
                    scans.append(read(message))
                except NoTransformError as error:
                    fault = error
                    continue
                while len(waiting) > newer:
                    waiting.popleft()
                break
        if fault and not scans:
            raise fault
        return scans

    def _of_image(self, image: Image) -> Scan:
        node, lens = self._node, self._lens(image)
        reach = min(node.settings.SENSOR_RANGE, lens.range)
        voxel = node.settings.CELL_SIZE / voxels_per_cell(node.settings)
        # Rays that are closer than half a voxel at their ends add nothing.
        stride = max(int(voxel / 2 * min(lens.fx, lens.fy) / reach), 1)
        place = self._camera_place(image)
        directions, stretch = _rays(lens.thinned(stride, reach))
        lengths = read_depth(image)[::stride, ::stride].ravel() * stretch
        lengths[lengths == 0] = math.inf if node.options.zero_is_miss else math.nan
        time = image.header.stamp.to_sec()
        return Scan(place[:3, 3], directions @ place[:3, :3].T, lengths, reach, time)

    def _lens(self, image: Image) -> Lens:
        if self._info:
            lens, source = Lens.of(self._info[0]), "camera_info has"
        else:
            try:
                lens = lens_for(self._node.options, self._node.settings)
            except InputError:
                raise ValueError("no camera_info has come") from None
            source = "no camera_info has come, and the camera option has"
        if (image.width, image.height) != lens[:2]:
            sizes = f"{image.width}x{image.height} pixels; {source} {lens.width}x{lens.height}"
            raise ValueError(f"a depth image has {sizes}")
        return lens

    def _camera_place(self, image: Image) -> Floats:
        node = self._node
        for pose in reversed(self._poses):
            if abs((image.header.stamp - pose.header.stamp).to_sec()) <= SAME_MOMENT:
                frame = node.frames.matrix(node.frame, pose.header.frame_id)
                return frame @ read_placement(pose.pose)
        if self._poses or node.frames.are_one(node.odometry_frame, image.header.frame_id):
            raise NoTransformError("no depth image comes with a camera_pose of its time")
        return self._place(image)

    def _place(self, message: Image | PointCloud2) -> Floats:
        """SLAM's correction of the odometry comes late, so the latest one stands."""
        node, frames, source = self._node, self._node.frames, message.header.frame_id
        if frames.are_one(node.frame, source):
            return frames.matrix(node.frame, source)
        then = frames.matrix(node.odometry_frame, source, message.header.stamp.to_sec())
        return frames.matrix(node.frame, node.odometry_frame) @ then

    def _of_cloud(self, cloud: PointCloud2) -> Scan:
        node, place, points = self._node, self._place(cloud), read_cloud(cloud)
        if len(points) > MOST_POINTS:
            points = points[self._rng.choice(len(points), MOST_POINTS, replace=False)]
        points = points[np.isfinite(points).all(1) & points.any(1)]  # a lost echo may be all zeros
        points = points @ place[:3, :3].T + place[:3, 3]
        body, origin = np.array(node.pose[:3]), place[:3, 3]
        is_registered = any(
            node.frames.are_one(fixed, cloud.header.frame_id)
            for fixed in (node.frame, node.odometry_frame)
        )
        if is_registered or math.dist(origin, body) > ON_BOARD:
            origin = body
        offsets = points[np.linalg.norm(points - body, axis=1) > node.options.body_radius] - origin
        lengths = np.linalg.norm(offsets, axis=1)
        directions, time = offsets / lengths.clip(1e-9)[:, None], cloud.header.stamp.to_sec()
        return Scan(origin, directions, lengths, node.settings.SENSOR_RANGE, time)


@lru_cache(maxsize=4)
def _rays(lens: Lens) -> tuple[Floats, Floats]:
    """Each pixel's direction in the optical frame, and its metres for one of depth."""
    rows, columns = np.indices((lens.height, lens.width)).reshape(2, -1)
    rays = [(columns - lens.cx) / lens.fx, (rows - lens.cy) / lens.fy, np.ones(len(rows))]
    stretch = np.linalg.norm(rays, axis=0)
    return np.transpose(rays / stretch), stretch
