"""Small worlds, and missions in them."""

import math

import numpy as np
import zlr_flight

from core_sim.maps import Map
from ros_simulator.arena import from_map
from ros_simulator.chart import occupancy
from ros_simulator.mapper import Mapper
from ros_simulator.messages import Pose, pose_message
from ros_simulator.offline import Mission
from ros_simulator.options import configure

NOBODY = np.empty((0, 3))
LIMITS = zlr_flight.Limits(1.5, 1, math.radians(80))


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
        if knows_the_map:
            voxels_of(flight, drone).set_hearsay(occupancy(site.cells))
    flight.judge.score = lambda now: setattr(flight.judge, "time", now)  # so that it never ends
    flight.fly(1)
    return flight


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
    voxels = Mapper(options.model_copy(update={"bounds": arena.extent.bounds}), settings).map
    voxels.set_hearsay(occupancy(site.cells))
    return arena.world, voxels


def assert_safe(flight):
    safety = flight.judge.safety
    assert safety.collisions == 0
    assert safety.top_speed <= 1.5
    assert safety.top_acceleration <= 1
