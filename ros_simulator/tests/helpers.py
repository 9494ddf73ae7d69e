"""Small worlds, and missions in them."""

import math

import numpy as np
from nav_msgs.msg import MapMetaData, OccupancyGrid, Odometry
from scipy.spatial.transform import Rotation

from core_sim.maps import Map
from ros_simulator.arena import from_map, from_points
from ros_simulator.mapper import Mapper
from ros_simulator.messages import Pose, header, pose_message, read_pose
from ros_simulator.offline import Mission
from ros_simulator.options import configure, vehicle_for

COARSE = "depth_width=120 depth_height=7"  # a quicker camera
NOBODY = np.empty((0, 3))
VEHICLE = vehicle_for(*configure({}))
BODY_RADIUS = configure({})[0].body_radius
SEEN_OCCUPIED, SEEN_FREE = np.uint8([2, 3])  # as hearsay


def room(width, height, start=None):
    """Walled, in cells, with the start in the middle."""
    free = np.pad(np.ones((height, width), bool), 1)
    return Map.of("room", free, start or (width // 2 + 1, height // 2 + 1))


def altered(site, *walls):
    free = site.free.copy()
    for wall in walls:
        free[wall] = False
    return Map.of(site.name, free, site.start)


def two_rooms(door=4):
    """30 x 16 m, with a wall 4 m east of the start and a door that is 4 m north of it."""
    site = room(75, 40, (28, 21))
    return altered(site, np.s_[:10, 38], np.s_[10 + door :, 38])


def mission(site, *places, words="", drones=2, policy="coordinated"):
    """Drones start at the places (x, y, degrees), or else where the seed puts them."""
    options, settings = configure({"policy": policy, "drones": len(places) or drones, "set": words})
    poses = [Pose(x, y, options.height, math.radians(yaw)) for x, y, yaw in places]
    return Mission(from_map(site, options, settings), options, settings, poses)


def by_hand(site, *places, words="", knows_the_map=True):
    """A mission with no policies, for `order`."""
    flight = mission(site, *places, words=words)
    for drone in flight.simulator.vehicles:
        del flight.nodes[f"/drone_{drone}/policy"]
    flight.judge.score = lambda now: setattr(flight.judge, "time", now)  # so that it never ends
    flight.fly(1)
    for drone in flight.simulator.vehicles if knows_the_map else ():
        tell(
            flight.nodes[f"/drone_{drone}/planner"].mapper, site.free, flight.simulator.arena.extent
        )
    return flight


def tell(mapper, free, extent):
    """`free` is by cell or by column, with its rows against y."""
    repeats = 4 * extent.width // free.shape[1]
    news = np.where(free[::-1], SEEN_FREE, SEEN_OCCUPIED).repeat(repeats, 0).repeat(repeats, 1)
    mapper.hear(news, extent)


def order(flight, drone, x, y, degrees=0, height=1):
    goal = pose_message(Pose(x, y, height, math.radians(degrees)), flight.judge.time)
    flight.mail.append((f"/drone_{drone}/goal", goal))


def overhear(flight, topic, seconds):
    """Fly on, and return what was sent on a topic."""
    heard = []
    for _ in range(round(10 * seconds)):
        flight.step()
        heard += [message for name, message in flight.mail if name == topic]
    return heard


def body_of(flight, drone):
    return flight.simulator.vehicles[drone].body


def voxels_of(flight, drone):
    return flight.nodes[f"/drone_{drone}/planner"].mapper.map


def known_map(site):
    """The true world of a site, and a voxel map that has been told all of it."""
    options, settings = configure({})
    arena = from_map(site, options, settings)
    tell(mapper := Mapper(options, settings, (0, 0)), site.free, arena.extent)
    return arena.world, mapper.map


def box(low, high, spacing=0.1):
    """Points that fill it."""
    axes = [np.arange(a, b + 0.01, spacing) for a, b in zip(low, high, strict=True)]
    return np.stack(np.meshgrid(*axes), -1).reshape(-1, 3)


def turned(points, degrees):
    return Rotation.from_euler("z", degrees, degrees=True).apply(points)


def cloud_mission(points, words="", drones=1, policy="coordinated"):
    options, settings = configure({"policy": policy, "drones": drones, "set": words})
    return Mission(from_points("cloud", points, options, settings), options, settings)


def assert_safe(flight):
    safety = flight.judge.safety
    assert safety.collisions == 0
    assert safety.top_speed <= 1.5
    assert safety.top_acceleration <= 1


def foreign_grid(values, resolution, x, y, yaw=0, frame="world"):
    origin = pose_message(Pose(x, y, 0, yaw), 0).pose
    info = MapMetaData(None, float(np.float32(resolution)), *values.shape[::-1], origin)
    return OccupancyGrid(header(0, frame), info, tuple(values.ravel().tolist()))


def odometry_at(pose, now, frame="world"):
    odometry = Odometry(header=header(now, frame))
    odometry.pose.pose = pose_message(pose, now).pose
    return odometry


def teleport(policy, grid, pose, goals, frame="world"):
    """Stands in for another stack: a drone that is at each goal two seconds later."""
    policy.inputs["grid"][1](grid)
    for now in range(0, 2 * goals, 2):
        policy.inputs["odometry"][1](odometry_at(pose, now, frame))
        policy.step(now)
        for topic, message in policy.outbox:
            pose = read_pose(message.pose) if topic == "goal" else pose
    return pose
