"""The searches and the optimiser alone, and the planner node flying goals given by hand."""

import itertools
import math

import numpy as np
import pytest
from zlr_flight import Planner, Trajectory

from core_sim.kernels.grid import Grid
from core_sim.kernels.planning.paths import Paths
from core_sim.maps.generate import generate
from ros_simulator.grid_map import Extent
from ros_simulator.mapper import Mapper
from ros_simulator.options import configure, vehicle_for
from ros_simulator.tests.helpers import (
    BODY_RADIUS,
    VEHICLE,
    altered,
    assert_safe,
    body_of,
    by_hand,
    known_map,
    order,
    overhear,
    room,
    tell,
    two_rooms,
)

HOVER = Trajectory.hover(0, (0, 0, 1), 0)


def clearance(world, corners):
    legs = [np.linspace(a, b, 200) for a, b in itertools.pairwise(corners)]
    return world.clearance(np.insert(np.concatenate(legs), 2, 1, 1))


@pytest.mark.parametrize("family", ["rooms", "maze", "office"])
def test_geometric_paths_are_clear_and_nearly_as_short_as_the_2d_simulators(family):
    site = generate(family, "easy", 0, 0.4)
    world, voxels = known_map(site)
    places = (np.argwhere(site.free)[:, ::-1] - site.start) * 0.4
    goals = np.random.default_rng(0).choice(places, 10)
    _, shortest = Paths(Grid(site.cells, site.start, 0.4), (0, 0)).routes(goals)
    for goal, least in zip(goals * (1, -1), shortest, strict=True):
        corners = Planner(voxels, [], VEHICLE, 0).geometric_search((0, 0), goal)
        assert math.dist(corners[-1], goal) < 0.7
        assert clearance(world, corners) > BODY_RADIUS
        assert np.hypot(*np.diff(corners, axis=0).T).sum() < 1.2 * least + 1


def test_the_kinodynamic_search_swings_round_a_pillar_within_the_limits():
    world, voxels = known_map(altered(room(40, 30), np.s_[14:19, 27:29]))
    planner = Planner(voxels, [], VEHICLE, 0)
    positions, seconds = planner.kinodynamic_search((0, 0), (0, 1), (5, 0))
    step = seconds / (len(positions) - 1)
    velocities = np.diff(positions, axis=0) / step
    assert positions[-1] == pytest.approx([5, 0])
    assert velocities[0] == pytest.approx([0, 1], abs=0.2)
    assert np.hypot(*velocities.T).max() <= 1.5
    assert np.hypot(*np.diff(velocities, axis=0).T).max() / step <= 1
    assert clearance(world, positions) > BODY_RADIUS


def test_the_kinodynamic_search_gives_up_on_a_sealed_target():
    _, voxels = known_map(two_rooms(door=0))
    assert Planner(voxels, [], VEHICLE, 0).kinodynamic_search((0, 0), (0, 0), (6, 0)) is None


@pytest.mark.parametrize("seed", range(3))
def test_the_optimisers_gradient_is_its_costs(seed):
    """With a moving start, a wall, a moving teammate and every limit in play."""
    rng = np.random.default_rng(seed)
    _, voxels = known_map(altered(room(40, 30), np.s_[14:15, 22:30]))
    moving = Trajectory(0, rng.normal((0, 0, 1), 0.05, (4, 3)), 0.5, [0] * 4, 1)
    crossing = Trajectory(0, np.linspace((2, -2, 1), (2, 3, 1), 9), 0.5, [0] * 4, 1)
    planner, line = Planner(voxels, [crossing], VEHICLE, 0.1), np.linspace((0, 0), (4, 0.3), 9)
    nudge = rng.normal(0, 0.1, 19)
    slopes = [
        (planner.cost(moving, line, 3, nudge + h)[0] - planner.cost(moving, line, 3, nudge - h)[0])
        / 2e-6
        for h in 1e-6 * np.eye(19)
    ]
    assert planner.cost(moving, line, 3, nudge)[1] == pytest.approx(slopes, rel=1e-4, abs=1e-2)


def test_a_new_plan_takes_over_without_a_jump():
    _, voxels = known_map(room(60, 60))
    first = Planner(voxels, [], VEHICLE, 0).plan(HOVER, (6, 0, 1), 0, "path", []).trajectory
    second = Planner(voxels, [], VEHICLE, 1.7).plan(first, (0, 5, 1), 3, "path", []).trajectory
    for name in ("position", "velocity", "acceleration", "yaw", "yaw_rate"):
        assert getattr(second.at(1.7), name) == pytest.approx(getattr(first.at(1.7), name))
    assert second.at(second.end).velocity == pytest.approx(0)


@pytest.mark.parametrize(("mode", "midway"), [("path", 0), ("sweep", 0), ("goal", 2.5)])
def test_it_looks_ahead_and_turns_late_or_else_turns_at_once(mode, midway):
    """With nothing unknown, a sweep looks ahead too."""
    _, voxels = known_map(room(60, 60))
    flight = Planner(voxels, [], VEHICLE, 0).plan(HOVER, (7, 0, 1), 2.5, mode, []).trajectory
    assert flight.at(3).yaw == pytest.approx(midway, abs=0.05)
    assert flight.at(flight.end).yaw == pytest.approx(2.5)
    assert max(flight.at(t).yaw_rate for t in np.arange(0, 9, 0.01)) <= math.radians(80)


@pytest.mark.parametrize("side", [1, -1])
def test_a_sweep_looks_at_the_unknown_on_the_way_and_still_arrives_on_its_heading(side):
    options, settings = configure({})
    mapper, free = Mapper(options, settings, (0, 0)), np.ones((41, 81), bool)
    tell(mapper, free, Extent(-30, -3 if side > 0 else -37, 81, 41, 0.4))
    plan = Planner(mapper.map, [], VEHICLE, 0).plan(HOVER, (7, 0, 1), 0, "sweep", [])
    assert side * plan.trajectory.at(1.7).yaw > 1
    assert plan.trajectory.at(plan.trajectory.stop).yaw == pytest.approx(0, abs=0.01)


def test_limits_on_each_axis_allow_more_speed_along_a_diagonal():
    _, voxels = known_map(room(60, 60))
    for words, least, most in (("", 1.2, 1.5), ("per_axis_limits=true", 1.7, 2.2)):
        planner = Planner(voxels, [], vehicle_for(*configure({"set": words})), 0)
        flight = planner.plan(HOVER, (9, 9, 1), 0, "path", []).trajectory
        motion = [flight.at(time) for time in np.arange(0, flight.stop, 0.05)]
        assert least < max(np.linalg.norm(at.velocity) for at in motion) < most
        assert np.abs([at.velocity for at in motion]).max() <= 1.5
        assert np.abs([at.acceleration for at in motion]).max() <= 1


def test_a_long_way_is_rejoined_unless_it_is_blocked():
    detour = [(0, 0), (20, 0), (20, 20), (0, 5)]
    site = room(130, 130)
    plan = Planner(known_map(site)[1], [], VEHICLE, 0).plan(HOVER, (0, 5, 1), 0, "path", detour)
    assert np.array(plan.way[-3:]) == pytest.approx(np.array(detour[1:]))
    cut_off = known_map(altered(site, np.s_[:, 90]))[1]
    plan = Planner(cut_off, [], VEHICLE, 0).plan(HOVER, (0, 5, 1), 0, "path", detour)
    assert plan.length == pytest.approx(5, abs=0.1)


def test_it_flies_through_a_narrow_door_to_the_place_the_height_and_the_yaw():
    flight = by_hand(two_rooms(door=3), (0, 0, 0))
    order(flight, 1, 9, -3, degrees=135, height=2)
    flight.fly(22)
    assert body_of(flight, 1).position == pytest.approx([9, -3, 2], abs=0.1)
    assert body_of(flight, 1).rotation[:2, 0] == pytest.approx([-0.707, 0.707], abs=0.01)
    assert_safe(flight)


@pytest.mark.parametrize(
    "goal", [(12, 0, 0, 1), (5.5, 4, 0, 1), (500, 0, 0, 1), (math.nan, 0, 0, 1), (2, 0, 0, 9)]
)
def test_a_goal_that_cannot_be_reached_is_refused(goal):
    flight = by_hand(two_rooms(door=1), (0, 0, 0))
    order(flight, 1, *goal)
    assert len(overhear(flight, "/drone_1/refused_goal", 15)) == 1
    assert body_of(flight, 1).position[0] < 4
    assert_safe(flight)


def test_it_stops_for_a_wall_that_hearsay_left_out():
    flight = by_hand(two_rooms(door=0), (-9, 0, 0), words="SENSOR_RANGE=3.5")
    tell(flight.nodes["/drone_1/planner"].mapper, room(75, 40).free, flight.simulator.arena.extent)
    order(flight, 1, 12, 0)
    flight.fly(13)
    assert 1 < body_of(flight, 1).position[0] < 4
    assert_safe(flight)


@pytest.mark.parametrize("reach", [30, 8])
def test_two_drones_pass_head_on_in_a_corridor(reach):
    flight = by_hand(room(50, 6), (-6, 0.2, 0), (6, 0.2, 180), words=f"COMM_RANGE={reach}")
    order(flight, 1, 6, 0.2)
    order(flight, 2, -6, 0.2)
    flight.fly(20)
    assert [body_of(flight, k).position[0] for k in (1, 2)] == pytest.approx([6, -6], abs=0.3)
    assert_safe(flight)


@pytest.mark.parametrize("lost", ["depth", "camera_pose"])
def test_a_planner_without_its_camera_says_so_and_keeps_to_what_it_has_mapped(lost, caplog):
    flight = by_hand(room(150, 12), (-25, 0, 0), words="YAW_MODE=path", knows_the_map=False)
    flight.fly(4)
    assert "depth" not in caplog.text
    del flight.nodes["/drone_1/planner"].inputs[lost]
    order(flight, 1, -12, 0)
    flight.fly(20)
    assert "drone 1: no depth image" in caplog.text
    assert body_of(flight, 1).position[0] < -15


def test_a_crowd_with_random_goals_never_touches():
    site, rng = altered(room(40, 22), np.s_[:4, 26], np.s_[8:, 26]), np.random.default_rng(0)
    places = [(x, y, 0) for x in (-3, 0, 5) for y in (-2, 2)]
    flight = by_hand(site, *places, words="depth_width=16 depth_height=3")
    for _ in range(60):
        order(flight, rng.integers(1, 7), *rng.uniform((-7, -4, 0), (7, 4, 360)))
        flight.fly(0.8)
    assert flight.judge.lengths.min() > 10
    assert flight.judge.safety.least_separation < 1.5
    assert_safe(flight)
