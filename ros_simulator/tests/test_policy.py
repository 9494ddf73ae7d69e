"""The policy node: frames, grids, the radio, and when it decides."""

import math

import numpy as np
import pytest
from nav_msgs.msg import MapMetaData, OccupancyGrid, Odometry

from core_sim.environment import Environment
from core_sim.kernels.grid import FREE, OCCUPIED, UNKNOWN
from core_sim.kernels.sensor import sensor_for
from core_sim.knowledge import Knowledge
from ros_simulator.chart import Chart, Extent, grid_message, occupancy
from ros_simulator.messages import Pose, header, pose_message, read_pose
from ros_simulator.options import configure
from ros_simulator.policy import Policy
from ros_simulator.tests.helpers import (
    altered,
    assert_safe,
    body_of,
    mission,
    overhear,
    room,
    two_rooms,
)


def foreign_grid(values, resolution, x, y, yaw=0):
    origin = pose_message(Pose(x, y, 0, yaw), 0).pose
    info = MapMetaData(None, float(np.float32(resolution)), *values.shape[::-1], origin)
    return OccupancyGrid(header(0), info, tuple(values.ravel().tolist()))


def teleport(policy, grid, pose, goals):
    """Stands in for another stack: a drone that is at each goal two seconds later."""
    policy.inputs["grid"][1](grid)
    for now in range(0, 2 * goals, 2):
        odometry = Odometry(header=header(now))
        odometry.pose.pose = pose_message(pose, now).pose
        policy.inputs["odometry"][1](odometry)
        policy.step(now)
        for topic, message in policy.outbox:
            pose = read_pose(message.pose) if topic == "goal" else pose
    return pose


@pytest.mark.parametrize("name", ["coordinated", "pretrained"])
def test_the_goal_is_the_one_that_the_2d_simulator_would_fly_to(name):
    options, settings = configure({"policy": name, "drones": 1, "height": 1.5})
    policy = Policy(options, settings)
    site = altered(room(70, 70), np.s_[20:30, 30:60])
    env = Environment(site, policy.settings)
    known: Knowledge = env.knowledge
    extent = Extent(-site.start[0], -site.start[1], *site.shape[::-1], 0.4)
    grid = grid_message(occupancy(known.belief.array), extent, 0)
    # Two turns on the spot bring it to the 2D drone's heading.
    goal = teleport(policy, grid, Pose.from_map(known.position, known.heading - 264, 1.5), 3)

    action = policy.choose(known, env.graph)
    x, y = env.graph.viewpoints.routes[action.viewpoint][-1]
    assert goal[:3] == pytest.approx((x, -y, 1.5))
    assert math.remainder(goal.yaw + math.radians(action.heading), math.tau) == pytest.approx(
        0, abs=1e-4
    )


def test_an_opening_to_the_north_on_another_stacks_grid_draws_it_north():
    values = np.full((400, 200), 100)  # 0.05 m pixels; rows run along y
    values[10:300, 10:190], values[300:, 10:190] = 0, -1
    policy = Policy(*configure({"policy": "nearest"}))
    goal = teleport(policy, foreign_grid(values, 0.05, 95.03, -45.01), Pose(100, -42, 1, 0), 3)
    assert goal.x == pytest.approx(100, abs=0.5)
    assert -38 < goal.y < -30
    assert goal.yaw == pytest.approx(math.pi / 2, abs=0.4)


def test_a_door_is_offered_though_the_view_through_it_touches_it_only_at_a_corner():
    values = np.full((60, 60), -1)
    values[:21], values[1:20, 1:59], values[20, 28:32] = 100, 0, 0
    values[21:36, 32:36] = 0
    policy = Policy(*configure({"policy": "nearest"}))
    teleport(policy, foreign_grid(values, 0.4, -0.2, -0.2), Pose(3, 3, 1, 0), 3)
    assert policy.flight.node == pytest.approx([11.8, -8], abs=0.5)


@pytest.mark.parametrize("resolution", [0.05, 0.15, 0.4, 1])
def test_a_cell_is_the_worst_of_the_pixels_that_it_overlaps(resolution):
    rng = np.random.default_rng(0)
    values = rng.choice([0, 20, -1, 80], (37, 45), p=[0.8, 0.18, 0.01, 0.01])
    chart = Chart.read(foreign_grid(values, resolution, -1.4, -2.2), 0.4)
    rows, columns = np.indices(values.shape)
    for (row, column), cell in np.ndenumerate(chart.cells):
        x, y = 0.4 * (column + chart.extent.left), -0.4 * (row + chart.extent.top)
        gaps = -1.4 + (columns + 0.5) * resolution - x, -2.2 + (rows + 0.5) * resolution - y
        under = values[(np.abs(gaps) < 0.2 + resolution / 2 - 1e-4).all(0)]
        assert cell == (OCCUPIED if 80 in under else UNKNOWN if -1 in under else FREE)


@pytest.mark.parametrize(
    ("grid", "cause"),
    [
        (foreign_grid(np.zeros((9, 9), int), 0.4, 50, 50), "the drone is not on it"),
        (foreign_grid(np.zeros((9, 9), int), 0.4, -2, -2, yaw=1), "not turned"),
        (foreign_grid(np.zeros((9, 9), int), 1e3, -2, -2), "a side has 1 to 4096"),
        (None, "no grid has come"),
    ],
)
def test_a_grid_that_cannot_be_used_gives_a_message_and_no_goal(grid, cause, caplog):
    policy = Policy(*configure({"policy": "nearest"}))
    teleport(policy, grid, Pose(0, 0, 1, 0), 3)
    assert policy.outbox == []
    assert cause in caplog.text


def test_after_looking_around_it_believes_what_the_launch_scan_shows():
    site = altered(two_rooms(), np.s_[28:32, 15:25])
    flight = mission(site, (0, 0, 0))
    policy = flight.nodes["/drone_1/policy"]
    while not policy.decisions:
        flight.step()
    env = Environment(site, policy.settings, 1)
    scanned = env.world.team.copy()
    sensor_for(scanned, 10).scan(env.world.truth, scanned, 0, 0, 0, 360)
    seen = policy.belief.array
    assert (seen == site.cells)[seen != UNKNOWN].all()
    assert ((seen == FREE) & (scanned.array == FREE)).sum() > 0.88 * scanned.free_cells


@pytest.mark.parametrize(("reach", "heard"), [(19, set()), (21, {2, 3})])
def test_news_travels_only_within_range_and_is_relayed(reach, heard):
    flight = mission(room(250, 30), (-20, 0, 0), (0, 0, 0), (20, 0, 0), words=f"COMM_RANGE={reach}")
    flight.fly(4)
    policy = flight.nodes["/drone_1/policy"]
    teammates = policy.radio.teammates(flight.judge.time)
    assert set(policy.radio.reports) == heard
    assert (teammates["time"] == flight.judge.time).all()
    assert teammates["position"][:, 0] == pytest.approx([0, 20][: len(heard)], abs=0.1)
    assert (policy.chart.cells[:, 170:] == FREE).any() == bool(heard)
    assert set(flight.nodes["/drone_1/planner"].teammates) == heard - {3}


def test_decisions_come_on_arrival_at_a_set_rate_or_when_the_target_is_seen():
    def decisions(words):
        flight = mission(room(400, 12, (3, 6)), (0, 0, 0), words=words)
        flight.fly(6)
        before = flight.nodes["/drone_1/policy"].decisions
        flight.fly(20)
        assert flight.judge.lengths[0] > 15
        return flight.nodes["/drone_1/policy"].decisions - before

    on_arrival = decisions("")
    assert 2 <= on_arrival <= 6
    assert decisions("decision_rate=2") == pytest.approx(40, abs=1)
    assert decisions("REPLAN=target_seen") > 2 * on_arrival


@pytest.mark.parametrize("rate", [0, 10])
def test_an_unreachable_goal_is_set_aside_and_another_chosen(rate):
    """The nearest frontier lies behind a slit that a point can fly and a drone cannot."""
    site = altered(room(140, 30, (30, 15)), np.s_[:15, 24], np.s_[16:, 24])
    flight = mission(site, (0, 0, 0), policy="nearest", words=f"STANDOFF=0 decision_rate={rate}")
    flight.fly(60)
    assert (flight.nodes["/drone_1/policy"].set_aside[:, 0] < -2.4).any()
    assert flight.judge.exploration_rate > 0.8
    assert_safe(flight)


def test_when_a_policy_dies_its_drone_hovers_and_the_other_finishes():
    flight = mission(room(130, 30), (-2, 0, 0), (2, 0, 0))
    flight.fly(6)
    del flight.nodes["/drone_2/policy"]
    flight.fly(10)
    place = body_of(flight, 2).position
    assert not flight.judge.done
    flight.fly()
    assert flight.judge.success
    assert body_of(flight, 2).position == pytest.approx(place, abs=0.01)
    assert_safe(flight)


@pytest.mark.parametrize("stale_from", [0, 7])
def test_stale_odometry_gives_a_message_and_no_motion(stale_from, caplog):
    flight = mission(room(400, 12, (3, 6)), (0, 0, 0))
    flight.fly(stale_from)
    onboard = list(flight.nodes.values())
    live = [node.inputs.pop("odometry") for node in onboard]
    flight.fly(4)
    place = body_of(flight, 1).position
    assert overhear(flight, "/drone_1/goal", 10) == []
    assert body_of(flight, 1).position == pytest.approx(place, abs=0.02)
    assert place[0] < (4.5 if stale_from else 0.01)  # short of its goal
    assert "odometry" in caplog.text
    assert "drone 1" in caplog.text

    for node, entry in zip(onboard, live, strict=True):
        node.inputs["odometry"] = entry
    flight.fly(12)
    assert body_of(flight, 1).position[0] > place[0] + 3
    assert_safe(flight)
