"""What users of RACER and FUEL report, one test for each. The last, that nothing moves until a
click in rviz, is `test_launch.py`'s headless mission."""

import numpy as np
import pytest
from zlr_flight import Planner, Trajectory

from core_sim.maps import Map
from ros_simulator.options import configure, vehicle_for
from ros_simulator.tests.helpers import (
    COARSE,
    VEHICLE,
    altered,
    assert_safe,
    body_of,
    by_hand,
    known_map,
    mission,
    order,
    overhear,
    room,
    two_rooms,
    voxels_of,
)


@pytest.mark.parametrize(("reach", "is_mapped"), [(30, False), (0, True)])
def test_teammates_are_not_mapped_as_obstacles(reach, is_mapped):
    """With no radio they are, which shows that the camera does see them."""
    flight = by_hand(room(60, 60), (0, 0, 0), (3, 0, 0), words=f"COMM_RANGE={reach}")
    order(flight, 2, 5, 3)
    flight.fly(6)
    cloud = voxels_of(flight, 1).cloud()
    assert ((cloud[:, 2] > 0) & (np.hypot(*cloud[:, :2].T) < 8)).any() == is_mapped


@pytest.mark.parametrize("is_dead", [False, True])
def test_a_hovering_drone_is_avoided(is_dead):
    flight = by_hand(room(60, 20), (-4, 0, 0), (0, 0, 0))
    if is_dead:  # and so silent
        del flight.nodes["/drone_2/planner"]
    flight.fly(10)  # long after its last trajectory
    order(flight, 1, 4, 0)
    flight.fly(12)
    assert body_of(flight, 1).position[:2] == pytest.approx([4, 0], abs=0.2)
    assert_safe(flight)


def test_a_stalled_drone_keeps_no_task_and_the_team_finishes():
    flight = mission(room(180, 12), (-2, 0, 0), (2, 0, 0), words=COARSE)
    flight.fly(8)
    del flight.nodes[
        "/drone_2/planner"
    ]  # its policy goes on announcing goals that it never reaches
    flight.fly()
    assert flight.judge.success
    assert flight.judge.lengths[1] < 15
    assert_safe(flight)


def test_planning_does_not_stutter_or_fail_at_100_by_100_by_3_metres():
    pillars = [np.s_[y : y + 6, x : x + 6] for y in range(20, 240, 19) for x in range(20, 240, 23)]
    flight = by_hand(altered(room(248, 248, (8, 8)), *pillars), (0, 0, -45), words=COARSE)
    order(flight, 1, 93, -93)
    flight.fly(3)
    speeds = []
    while np.hypot(*body_of(flight, 1).position[:2] - (93, -93)) > 2 and flight.judge.time < 130:
        flight.step()
        speeds.append(np.linalg.norm(body_of(flight, 1).velocity))
    assert flight.judge.time < 115
    assert min(speeds) > 0.7
    assert_safe(flight)


def test_the_floor_and_the_map_fit_a_custom_world():
    """Long, thin, with no wall round it and its start in a corner."""
    flight = mission(Map.of("strip", np.ones((10, 170), bool), (2, 2)), drones=1)
    flight.fly()
    assert flight.judge.success
    cloud = voxels_of(flight, 1).cloud()
    assert cloud[cloud[:, 2] < 0, 0].max() > 60
    assert_safe(flight)


def test_a_drone_flying_sideways_hits_no_wall_that_it_never_saw():
    site = altered(room(60, 60), np.s_[25, 26:37])  # 2.4 m to its left, out of view
    flight = by_hand(site, (0, 0, -90), words="YAW_MODE=goal", knows_the_map=False)
    for _ in range(3):
        order(flight, 1, 0, 5, degrees=-90)
        flight.fly(8)
    assert flight.judge.lengths[0] > 1
    assert_safe(flight)


def test_an_optimiser_failure_does_not_crash_the_node():
    _, voxels = known_map(two_rooms())
    too_fast = Trajectory(0, np.linspace((0, 0, 1), (9, 0, 1), 6), 0.2, [0] * 4, 1)
    plan = Planner(voxels, [], VEHICLE, 0).plan(too_fast, (0, 3, 1), 0, "path", [])
    assert plan.length > 0
    assert plan.trajectory is None

    flight = by_hand(room(60, 20), (0, 0, 0))
    planner = flight.nodes["/drone_1/planner"]
    order(flight, 1, 11, 0)
    flight.fly(2.5)
    # No spline keeps these limits, from this speed.
    planner.vehicle = vehicle_for(*configure({"set": "max_speed=0.5 max_acceleration=0.5"}))
    assert overhear(flight, "/drone_1/trajectory", 2) == []
    planner.vehicle = VEHICLE
    flight.fly(12)
    assert body_of(flight, 1).position[0] == pytest.approx(11, abs=0.1)
    assert_safe(flight)
