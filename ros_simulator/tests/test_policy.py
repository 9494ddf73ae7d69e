"""The policy node: frames, grids, the radio, and when it decides."""

import dataclasses
import math
from functools import partial

import numpy as np
import pytest
from scipy import ndimage

from core_sim.environment import Environment
from core_sim.kernels.grid import FREE, OCCUPIED
from core_sim.knowledge import Knowledge
from core_sim.maps import Map
from core_sim.observation import observe
from ros_simulator.grid_map import Extent, GridMap, grid_message, occupancy
from ros_simulator.messages import Pose
from ros_simulator.options import configure
from ros_simulator.policy import Policy
from ros_simulator.tests.helpers import (
    COARSE,
    altered,
    assert_safe,
    body_of,
    foreign_grid,
    mission,
    overhear,
    room,
    teleport,
)


def recorded(choose, settings, seen, knowledge, graph):
    action = choose(knowledge, graph)
    seen.append((dataclasses.asdict(observe(knowledge, graph, settings)), action[:2]))
    return action


@pytest.mark.parametrize("name", ["coordinated", "pretrained"])
def test_the_goal_is_the_one_that_the_2d_simulator_would_fly_to(name):
    options, settings = configure({"policy": name, "drones": 1, "height": 1.5})
    policy = Policy(options, settings)
    site = altered(room(70, 70), np.s_[20:30, 30:60])
    env = Environment(site, policy.settings)
    known: Knowledge = env.knowledge
    extent = Extent(-site.start[0], -site.start[1], *site.shape[::-1], 0.4)
    grid = grid_message(occupancy(known.belief.array), extent, 0)
    goal = teleport(policy, grid, Pose.from_map(known.position, known.heading, 1.5), 1)

    action = policy.choose(known, env.graph)
    x, y = env.graph.viewpoints.routes[action.viewpoint][-1]
    assert goal[:3] == pytest.approx((x, -y, 1.5))
    assert math.remainder(goal.yaw + math.radians(action.heading), math.tau) == pytest.approx(
        0, abs=1e-4
    )


@pytest.mark.parametrize("name", ["coordinated", "pretrained"])
def test_padding_the_map_or_the_bounds_changes_no_observation_and_no_flight(name):
    def flown(site):
        flight, seen = mission(site, policy=name, words=COARSE), []
        for drone in (1, 2):
            policy = flight.nodes[f"/drone_{drone}/policy"]
            policy.choose = partial(recorded, policy.choose, policy.settings, seen)
        flight.fly(14)
        return seen, flight.judge.lengths

    site = altered(room(60, 30, (4, 4)), np.s_[:12, 22], np.s_[16:, 22], np.s_[8:12, 8:12])
    padded = Map.of("room", np.pad(site.free, ((37, 5), (9, 60))), (4 + 9, 4 + 37))
    (seen, lengths), (same, same_lengths) = flown(site), flown(padded)
    assert len(seen) > 4
    np.testing.assert_equal(seen, same)
    assert lengths == pytest.approx(same_lengths)


@pytest.mark.parametrize("seed", range(4))
def test_padding_another_stacks_grid_changes_no_observation(seed):
    """The grid is cut to what is known, as a SLAM map is, so free cells lie on its edge."""
    rng = np.random.default_rng(seed)
    values = ndimage.binary_dilation(rng.random((90, 120)) < 0.001, iterations=5) * 100
    values[35:55, 50:70], values[:, :10] = 0, 100
    (south, north), (west, east) = margins = rng.integers(1, 70, (2, 2))
    wide = foreign_grid(
        np.pad(values, margins, constant_values=-1), 0.1, -6 - west / 10, -4.6 - south / 10
    )
    seen = [], [], []
    cases = (
        (foreign_grid(values, 0.1, -6, -4.6), ""),
        (wide, ""),
        (wide, f"bounds=-30,-30,{7 + east},{5 + north}"),
    )
    for (grid, words), record in zip(cases, seen, strict=True):
        policy = Policy(*configure({"policy": "coordinated", "set": words}))
        policy.choose = partial(recorded, policy.choose, policy.settings, record)
        teleport(policy, grid, Pose(0, 0, 1, 0), 3)
    assert len(seen[0]) == 3
    np.testing.assert_equal(seen[1], seen[0])
    np.testing.assert_equal(seen[2], seen[0])


def test_bounds_that_free_space_meets_are_a_wall():
    grid = foreign_grid(np.zeros((40, 40), int), 0.4, -8.2, -8.2)
    for words, is_finished in (
        ("", False),
        ("bounds=-8.2,-8.2,7.8,7.8", True),
        ("bounds=-3,-3,3,3", True),
    ):
        teleport(
            policy := Policy(*configure({"policy": "nearest", "set": words})),
            grid,
            Pose(0, 0, 1, 0),
            1,
        )
        assert policy.is_finished == is_finished


def test_an_opening_to_the_north_on_another_stacks_grid_draws_it_north():
    values = np.full((400, 200), 100)  # 0.05 m pixels; rows run along y
    values[10:300, 10:190], values[300:, 10:190] = 0, -1
    policy = Policy(*configure({"policy": "nearest"}))
    goal = teleport(policy, foreign_grid(values, 0.05, 95.03, -45.01), Pose(100, -42, 1, 0), 1)
    assert goal.x == pytest.approx(100, abs=0.5)
    assert -38 < goal.y < -30
    assert goal.yaw == pytest.approx(math.pi / 2, abs=0.4)


def test_a_door_is_offered_though_the_view_through_it_touches_it_only_at_a_corner():
    values = np.full((60, 60), -1)
    values[:21], values[1:20, 1:59], values[20, 28:32] = 100, 0, 0
    values[21:36, 32:36] = 0
    policy = Policy(*configure({"policy": "nearest"}))
    teleport(policy, foreign_grid(values, 0.4, -0.2, -0.2), Pose(3, 3, 1, 0), 1)
    assert policy.flight.goal.node == pytest.approx([11.8, -8], abs=0.5)


@pytest.mark.parametrize("yaw", [0, 0.5, math.pi / 2])
@pytest.mark.parametrize("resolution", [0.05, 0.15, 0.4, 1])
def test_a_grid_keeps_its_walls_and_its_free_space_at_any_resolution_and_angle(resolution, yaw):
    rng = np.random.default_rng(0)
    values = rng.choice([0, 20, -1, 80], (57, 65), p=[0.8, 0.198, 0.001, 0.001])
    values[30] = 100
    grid_map = GridMap.read(foreign_grid(values, resolution, -1.4, -2.2, yaw), configure({})[1], 1)
    rows, columns = np.indices(values.shape) + 0.5
    pixels = (columns + 1j * rows) * resolution * np.exp(1j * yaw) - 1.4 - 2.2j
    is_inside = np.pad(np.ones((55, 63), bool), 1)
    for (row, column), cell in list(np.ndenumerate(grid_map.cells))[
        :: 1 + grid_map.cells.size // 900
    ]:
        gaps = pixels - 0.4 * complex(column + grid_map.extent.left, -row - grid_map.extent.top)
        metres = np.maximum(np.abs(gaps.real), np.abs(gaps.imag))
        under, near = values[metres < 0.199], metres < 0.2 + 0.71 * resolution
        if (under > 50).any():
            assert cell == OCCUPIED
        elif near.any() and (is_inside & (values >= 0) & (values < 50))[near].all():
            assert cell == FREE
    assert {FREE, OCCUPIED} <= set(grid_map.cells.ravel())


@pytest.mark.parametrize(
    ("grid", "cause"),
    [
        (foreign_grid(np.zeros((9, 9), int), 0.4, 50, 50), "the drone is not on it"),
        (foreign_grid(np.full((40, 40), -1), 0.4, -8, -8), "no free cell within 2 m"),
        (foreign_grid(np.zeros((9, 9), int), 1e3, -2, -2), "a side has 1 to 4096"),
        (None, "no grid has come"),
    ],
)
def test_a_grid_that_cannot_be_used_gives_a_message_and_no_goal(grid, cause, caplog):
    policy = Policy(*configure({"policy": "nearest"}))
    teleport(policy, grid, Pose(0, 0, 1, 0), 3)
    assert policy.outbox == []
    assert cause in caplog.text


def test_it_leaves_at_once_and_flies_through_its_goals():
    flight = mission(room(400, 12, (3, 6)), (0, 0, 0))
    flight.fly(2)
    assert flight.judge.lengths[0] > 0.3
    flight.fly(5)
    goals, speeds = 0, []
    for _ in range(150):
        goals += len(overhear(flight, "/drone_1/goal", 0.1))
        speeds.append(np.linalg.norm(body_of(flight, 1).velocity))
    assert goals >= 3
    assert min(speeds) > 0.7


@pytest.mark.parametrize(("reach", "heard"), [(19, set()), (21, {2, 3})])
def test_news_travels_only_within_range_and_is_relayed(reach, heard):
    flight = mission(room(250, 30), (-20, 0, 0), (0, 0, 0), (20, 0, 0), words=f"COMM_RANGE={reach}")
    flight.fly(4)
    policy = flight.nodes["/drone_1/policy"]
    teammates = policy.radio.teammates(flight.judge.time)
    assert set(policy.radio.reports) == heard
    assert (teammates["time"] == flight.judge.time).all()
    assert teammates["position"][:, 0] == pytest.approx([0, 20][: len(heard)], abs=3)
    assert (policy.grid_map.over(flight.simulator.arena.extent)[:, 170:] == FREE).any() == bool(
        heard
    )
    assert set(flight.nodes["/drone_1/planner"].teammates) == heard - {3}


def test_decisions_come_on_arrival_at_a_set_rate_or_when_the_target_is_seen():
    def decisions(words):
        words += (
            f" {COARSE} STANDOFF=0 MIN_CLUSTER_CELLS=8"  # for long flights, whatever the policy
        )
        flight = mission(room(400, 12, (3, 6)), (0, 0, 0), words=words)
        flight.fly(6)
        before = flight.nodes["/drone_1/policy"].decisions
        flight.fly(20)
        assert flight.judge.lengths[0] > 15
        return flight.nodes["/drone_1/policy"].decisions - before

    on_arrival = decisions("REPLAN=arrival")
    assert 2 <= on_arrival <= 8
    assert decisions("REPLAN=arrival decision_rate=2") == pytest.approx(40, abs=1)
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
    flight = mission(room(130, 30), (-2, 0, 0), (2, 0, 0), words=COARSE)
    flight.fly(6)
    del flight.nodes["/drone_2/policy"]
    flight.fly(10)
    place = body_of(flight, 2).position
    assert not flight.judge.done
    flight.fly()
    assert flight.judge.success
    assert body_of(flight, 2).position == pytest.approx(place, abs=0.01)
    assert_safe(flight)


@pytest.mark.parametrize("stale_from", [0, 2])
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
