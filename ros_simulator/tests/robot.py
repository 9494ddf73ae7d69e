"""Stands in for someone's own drone, on the floor of a corridor, until it has flown 3 m along it.

Its odometry is in a frame that is turned and shifted from the map, and its camera is not ours.
"""

import math

import numpy as np
import rospy
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage
from zlr_flight import Camera
from zlr_msgs.msg import PositionCommand

from ros_simulator.arena import from_map
from ros_simulator.camera import OPTICAL_AXES
from ros_simulator.messages import Pose, header, placement_message, pose_message, read_placement
from ros_simulator.options import configure
from ros_simulator.tests.helpers import NOBODY, odometry_at, room

LENS = 96, 48, 60.0, 55.0, 49.0, 22.5
INFO = CameraInfo(width=96, height=48, K=[60, 0, 49, 0, 55, 22.5, 0, 0, 1])


def matrix_of(pose):
    return read_placement(pose_message(pose, 0).pose)


ODOM_IN_MAP = matrix_of(Pose(7, -3, 0, 2))
CAMERA_ON_BODY = np.vstack([np.c_[OPTICAL_AXES, (0.1, 0, 0.05)], (0, 0, 0, 1)])


def edge(parent, child, matrix, now=0):
    message, pose = TransformStamped(header=header(now, parent), child_frame_id=child), matrix[:3]
    placement = placement_message(pose[:, 3], pose[:, :3])
    message.transform.translation = placement.position
    message.transform.rotation = placement.orientation
    return message


STATIC = TFMessage([edge("map", "odom", ODOM_IN_MAP), edge("body", "optical", CAMERA_ON_BODY)])


def depth_from(world, pose, now):
    """In millimetres, and 0 where there is no reading. `pose` is in the map."""
    place = matrix_of(pose) @ CAMERA_ON_BODY
    metres = world.render(Camera(*LENS, 30), place[:3, 3], place[:3, :3], NOBODY, 0)
    data = np.nan_to_num(1000 * metres, posinf=0).round().astype("<u2").tobytes()
    return Image(header(now, "optical"), 48, 96, "16UC1", False, 2 * 96, data)


def main():
    rospy.init_node("robot")
    world, commands = from_map(room(61, 7), *configure({})).world, []
    kinds = {
        "/odom": Odometry,
        "/camera/depth": Image,
        "/camera/info": CameraInfo,
        "/tf": TFMessage,
    }
    publishers = [rospy.Publisher(topic, kind, queue_size=5) for topic, kind in kinds.items()]
    rospy.Publisher("/tf_static", TFMessage, queue_size=1, latch=True).publish(STATIC)
    rospy.Subscriber("/setpoint", PositionCommand, commands.append)
    pose, clearance = Pose(0, 0, 0.1, 0), math.inf
    own = pose.moved(np.linalg.inv(ODOM_IN_MAP))
    while abs(pose.x) <= 3:
        if commands:
            at = commands[-1].position
            own = Pose(at.x, at.y, at.z, commands[-1].yaw)
        pose, now = own.moved(ODOM_IN_MAP), rospy.get_time()
        clearance = min(clearance, world.clearance(np.array([[pose.x, pose.y, 1]])))
        moved = TFMessage([edge("odom", "body", matrix_of(own), now)])
        messages = odometry_at(own, now, "odom"), depth_from(world, pose, now), INFO, moved
        for publisher, message in zip(publishers, messages, strict=True):
            publisher.publish(message)
        rospy.sleep(0.1)
    print(pose.x, pose.z, clearance)


if __name__ == "__main__":
    main()
