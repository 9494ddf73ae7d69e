"""Someone else's robot: its frames, its SLAM grid and its sensors."""

import math

import numpy as np
import pytest
from sensor_msgs.msg import PointCloud2, PointField
from tf2_msgs.msg import TFMessage

from ros_simulator import mapper
from ros_simulator.arena import from_map
from ros_simulator.messages import Pose, cloud_message, header, pose_message, read_pose
from ros_simulator.options import configure
from ros_simulator.planner import Planner
from ros_simulator.policy import Policy
from ros_simulator.tests import robot
from ros_simulator.tests.helpers import (
    by_hand,
    foreign_grid,
    mission,
    odometry_at,
    overhear,
    room,
    teleport,
)

HERE = Pose(0, 0, 1, 0)


def slam_grid(hole=0.0):
    """A corridor in `map`, open to the north, with the robot's blind spot at (0, 0)."""
    values = np.full((400, 200), 100)
    values[10:300, 10:190], values[300:, 10:190] = 0, -1
    y, x = (np.indices(values.shape) + 0.5) * 0.05
    values[np.hypot(x - 5, y - 3) < hole] = -1
    return foreign_grid(values, 0.05, -5, -3, frame="map")


def nearest(words=""):
    return Policy(*configure({"policy": "nearest", "set": words}))


def feed(planner, now, pose=HERE, **messages):
    """One step of a planner whose odometry is in `odom`. `pose` is in `map`."""
    own = pose.moved(np.linalg.inv(robot.ODOM_IN_MAP))
    planner.inputs["/tf"][1](TFMessage([robot.edge("odom", "body", robot.matrix_of(own), now)]))
    for topic, message in (messages | {"odometry": odometry_at(own, now, "odom")}).items():
        planner.inputs[topic][1](message)
    planner.step(now)


def own_planner(words=""):
    planner = Planner(*configure({"drones": 1, "frame": "map", "set": words}))
    planner.inputs["/tf_static"][1](robot.STATIC)
    return planner


@pytest.fixture(scope="module")
def world():
    return from_map(room(21, 21), *configure({})).world


def test_odometry_in_another_frame_gives_the_same_goal_and_without_tf_a_message(caplog):
    expected = teleport(nearest(), slam_grid(), HERE, 1, "map")
    own = HERE.moved(np.linalg.inv(robot.ODOM_IN_MAP))
    teleport(policy := nearest(), slam_grid(), own, 3, "odom")
    assert policy.outbox == []
    assert "tf does not place odom in map" in caplog.text

    (policy := nearest()).inputs["/tf_static"][1](robot.STATIC)
    assert teleport(policy, slam_grid(), own, 1, "odom") == pytest.approx(expected)
    assert dict(policy.outbox)["goal"].header.frame_id == "map"


def test_a_grid_is_moved_into_the_teams_frame():
    expected = teleport(nearest(), slam_grid(), HERE, 1, "map")
    (policy := nearest("frame=odom")).inputs["/tf_static"][1](robot.STATIC)
    goal = teleport(policy, slam_grid(), HERE, 1, "map").moved(robot.ODOM_IN_MAP)
    assert math.dist(goal[:2], expected[:2]) < 1


@pytest.mark.parametrize("hole", [0.3, 0.6, 1.2])
def test_a_grid_that_is_unknown_under_the_robot_gives_the_goal_of_a_whole_one(hole):
    expected = teleport(nearest(), slam_grid(), HERE, 1, "map")
    assert expected.y > 5
    assert teleport(nearest(), slam_grid(hole), HERE, 1, "map") == pytest.approx(expected)


def test_with_nothing_left_to_explore_it_says_so(caplog):
    grid = foreign_grid(np.pad(np.zeros((20, 20), int), 1, constant_values=100), 0.4, -4.2, -4.2)
    teleport(nearest(), grid, HERE, 4)
    assert "nothing that is left can be reached" in caplog.text


def test_a_camera_is_placed_by_tf_and_described_by_its_camera_info(world, caplog):
    planner = own_planner()
    for now in (1, 4):
        feed(planner, now, depth=robot.depth_from(world, HERE, now))
    assert "96x48 pixels; no camera_info has come" in caplog.text
    feed(planner, 5, depth=robot.depth_from(world, HERE, 5), camera_info=robot.INFO)
    cloud = planner.mapper.map.cloud()
    walls = cloud[cloud[:, 2] > 0.1]
    assert len(walls) > 500
    assert walls[:, 0] == pytest.approx(4.25, abs=0.101)


@pytest.mark.parametrize(("words", "after"), [("", 100), ("zero_is_miss=true", 0)])
def test_a_depth_of_zero_erases_no_wall_unless_it_is_said_to_be_a_miss(words, after, world):
    planner = own_planner(words)
    for now in range(1, 8):
        image = robot.depth_from(world, HERE, now)
        image.data = image.data if now == 1 else bytes(len(image.data))
        feed(planner, now, depth=image, camera_info=robot.INFO)
        if now == 1:
            seen = next(p for p in planner.mapper.map.cloud() if p[2] > 0.5)
    assert planner.mapper.map.occupancy(seen) == after


@pytest.mark.parametrize("frame", ["body", "map"])
def test_a_lidar_maps_all_round_from_its_own_frame_or_a_registered_cloud(frame):
    """With an intensity first, lost echoes, and an echo from the drone's own frame."""
    pose, angles = Pose(30, 20, 1, 1), np.radians(np.arange(0, 360, 0.5))
    ring = np.c_[4.05 * np.cos(angles), 4.05 * np.sin(angles), np.full(720, 0.05)]
    points = np.vstack([ring, np.full(3, np.nan), (0.2, 0, 0)])
    if frame == "map":
        points = points @ robot.matrix_of(pose)[:3, :3].T + pose[:3]
    rows = np.c_[np.ones(722), points, np.zeros(722)].astype("f4")
    fields = [PointField(name, 4 * k, PointField.FLOAT32, 1) for k, name in enumerate("ixyz")]
    cloud = PointCloud2(
        header(1, frame), 2, 361, fields, False, 20, 20 * 361, rows.tobytes(), False
    )
    feed(planner := own_planner("FOV=360"), 1, pose, points=cloud)
    offsets = planner.mapper.map.cloud()[:, :2] - pose[:2]
    assert np.hypot(*offsets.T) == pytest.approx(4.05, abs=0.08)
    assert len(set(map(tuple, np.sign(offsets)))) == 4
    assert planner.mapper.map.clearance((27.5, 20)) == pytest.approx(1)


@pytest.mark.parametrize(("table", "climbs"), [(0.8, False), (2.5, True)])
def test_a_take_off_is_checked_against_the_map(table, climbs, caplog):
    planner, floor = own_planner(), Pose(0, 0, 0.1, 0)
    edge = cloud_message(np.array([[0.25, 0, table]]), 1, "map")
    feed(planner, 1, floor, points=edge)
    for now in (2, 3):
        feed(planner, now, floor, goal=pose_message(Pose(3, 0, 1, 0), now, "map"))
    assert (planner.trajectory.at(99).position[2] > 0.9) == climbs
    assert ("in the way of its take-off" in caplog.text) != climbs


def test_with_no_bounds_the_map_grows_up_to_its_limit(monkeypatch, caplog):
    monkeypatch.setattr(mapper, "MOST_VOXELS", 2_400_000)
    planner = own_planner()
    for now, x in enumerate(range(0, 200, 5), 1):
        wall = cloud_message(np.array([[x + 0.05, 2.05, 1.05]]), now, "map")
        feed(planner, now, Pose(x, 0, 1, 0), points=wall)
    mapped = planner.mapper.map.cloud()[:, 0]
    assert mapped == pytest.approx(np.arange(0, 5 * len(mapped), 5) + 0.05)
    assert 60 < mapped.max() < 110
    assert "its map grows no further" in caplog.text


def test_teammates_in_other_frames_share_nothing_and_say_so(caplog):
    flight = mission(room(60, 20), (-2, 0, 0), (2, 0, 0))
    for packet in overhear(flight, "/radio/packets", 2):
        packet.frame_id, packet.reports[0].drone = "elsewhere", 3
        flight.mail.append(("/radio/packets", packet))
    flight.step()
    assert set(flight.nodes["/drone_1/policy"].radio.reports) == {2}
    assert "give the team one `frame`" in caplog.text


def test_the_simulators_faults_are_as_large_as_asked():
    words = "depth_noise=0.02 depth_dropout=0.05 odometry_noise=0.03 latency=0.2"
    flight = by_hand(room(21, 21), (0, 0, 0), words=words)
    images, places = [], []
    for _ in range(40):
        flight.simulator.step(now := flight.judge.time + 0.1)
        sent, flight.simulator.outbox = dict(flight.simulator.outbox), []
        images.append(np.frombuffer(sent["/drone_1/depth"].data, "f4").reshape(15, 240)[7, 80:160])
        places.append(read_pose(sent["/drone_1/odometry"].pose.pose)[:2])
    assert now - sent["/drone_1/depth"].header.stamp.to_sec() == pytest.approx(0.2)
    assert np.isnan(images).mean() == pytest.approx(0.05, abs=0.015)
    assert np.nanstd(images) == pytest.approx(0.02 * 4.2, rel=0.1)
    assert np.std(places) == pytest.approx(0.03, rel=0.3)
