"""Where one frame lies in another, by tf2."""

from functools import partial

import numpy as np
from scipy.spatial.transform import Rotation
from tf2_msgs.msg import TFMessage
from zlr_flight import TransformBuffer

from core_sim.arrays import Floats
from ros_simulator.node import Node

LATEST = 0.0  # as a time
IDENTITY = np.eye(4)


class NoTransformError(ValueError):
    pass


class Frames:
    """A message that names no frame is taken to be in the one that is asked for."""

    def __init__(self, node: Node, use_tf: bool) -> None:
        self._buffer, self._use_tf = TransformBuffer(), use_tf
        if use_tf:
            node.listen("/tf", TFMessage, partial(self._add, False))
            node.listen("/tf_static", TFMessage, partial(self._add, True))

    def are_one(self, target: str, source: str) -> bool:
        return not (self._use_tf and target and source) or target.lstrip("/") == source.lstrip("/")

    def matrix(self, target: str, source: str, time: float = LATEST) -> Floats:
        """(4, 4), from coordinates in `source` to those in `target`."""
        if self.are_one(target, source):
            return IDENTITY
        try:
            found = self._buffer.lookup(target.lstrip("/"), source.lstrip("/"), time)
        except ValueError:
            when = " at the time of its data" if time else ""
            raise NoTransformError(f"tf does not place {source} in {target}{when}") from None
        matrix = np.eye(4)
        matrix[:3, 3], matrix[:3, :3] = found[:3], Rotation.from_quat(found[3:]).as_matrix()
        return matrix

    def _add(self, is_static: bool, message: TFMessage) -> None:
        for edge in message.transforms:
            at, turn = edge.transform.translation, edge.transform.rotation
            values = at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w
            time = edge.header.stamp.to_sec()
            self._buffer.add(edge.header.frame_id, edge.child_frame_id, time, values, is_static)
