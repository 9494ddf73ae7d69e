"""Doors, plans and scans as they really come: each is flown whole, or refused with the cause."""

import csv
import itertools

import numpy as np
import pytest
from PIL import Image
from pypcd4 import PointCloud
from scipy import ndimage
from zlr_flight import ColumnMap

from core_sim.errors import InputError
from ros_simulator import evaluate
from ros_simulator.arena import from_points, load_arena
from ros_simulator.messages import Pose
from ros_simulator.offline import Mission
from ros_simulator.options import configure
from ros_simulator.tests.helpers import (
    COARSE,
    assert_safe,
    body_of,
    box,
    cloud_mission,
    order,
    turned,
)


def office(door=1.6, spacing=0.08, floor=True):
    """10 x 8 m: a corridor along y = 0, and two rooms north of it."""
    corners = [(-3, -1.2), (7, -1.2), (7, 6.8), (-3, 6.8), (-3, -1.2)]
    jambs = [-3, -0.5 - door / 2, -0.5 + door / 2, 4.63 - door / 2, 4.63 + door / 2, 7]
    walls = [*itertools.pairwise(corners), ((2, 1.2), (2, 6.8))]
    walls += [((a, 1.2), (b, 1.2)) for a, b in zip(jambs[::2], jambs[1::2], strict=True)]
    return np.vstack(
        [wall(*ends, spacing) for ends in walls] + [box((-3, -1.2, 0), (7, 6.8, 0), 0.2)] * floor
    )


def wall(first, last, spacing=0.08):
    line = np.linspace(first, last, int(np.ceil(np.hypot(*np.subtract(last, first)) / spacing)) + 1)
    return np.vstack([np.insert(line, 2, z, 1) for z in np.arange(0, 2.5, spacing)])


def arena_of(points, words=""):
    return from_points("scan", points, *configure({"set": words}))


def ramp(rise):
    points = office()
    points[:, 2] += rise * ((points[:, 1] - 2) / 4).clip(0, 1)
    return points


SCANS = {  # and their floors
    "thinned to 0.15": (office(spacing=0.15), 0),
    "thinned to 0.2, and turned": (turned(office(spacing=0.2), 40), 0),
    "a stray point outside": (np.vstack([np.add(office(), (6, 9, 0)), (-9, -7, 1)]), 0),
    "a bush outside": (
        np.vstack([np.add(office(), (6, 9, 0)), box((-9, -7, 0), (-8.8, -6.8, 1.5))]),
        0,
    ),
    "the sensor at the origin": (turned(office(), 25) - (0, 0, 1.5), -1.5),
    "an upper floor": (np.add(office(), (0, 0, 5)), 5),
    "an upper floor with no floor points": (np.add(office(floor=False), (0, 0, 5)), 5),
    "a ceiling and no floor": (
        np.vstack([office(floor=False), box((-3, -1, 2.5), (7, 6, 2.5))]),
        0,
    ),
    "far from the origin": (np.add(office(), (5e5, 4e6, 312)), 312),
    "a low ramp": (ramp(0.4), 0),
}


@pytest.mark.parametrize("name", SCANS)
def test_a_scan_is_graded_on_its_whole_inside_and_nothing_is_seen_through_its_walls(name):
    points, floor = SCANS[name]
    flight = cloud_mission(points, COARSE)
    arena = flight.simulator.arena
    assert 62 < arena.area <= 80
    assert f"floor at z = {floor:g}, start at" in arena.summary()
    flight.fly(4)
    seen = flight.nodes["/drone_1/planner"].mapper.map.news() == 3
    inside = ndimage.label(seen, np.ones((3, 3)))[0]
    assert np.bincount(inside[seen]).max() > 0.97 * seen.sum()
    assert not flight.judge.done


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        (office(spacing=0.35), "too sparse: its points are 0.3"),
        (ramp(1.2), "m² of its floor lie up to 1.2 m off z = 0.00"),
        (ramp(-2), "m² of its floor lie up to 2.0 m off z = 0.00"),
    ],
    ids=["sparse", "up", "down"],
)
def test_a_scan_that_cannot_be_flown_whole_is_refused(points, cause):
    with pytest.raises(InputError, match=f"scan: .*{cause}"):
        arena_of(points)


def test_a_floor_that_is_given_picks_the_storey_and_what_is_left_out_is_said():
    storeys = np.vstack([office(door=0), np.add(office(), (0, 0, 3))])
    assert "m² of floor are sealed off" in arena_of(storeys).summary()
    assert 62 < arena_of(storeys, "floor=3").area <= 80
    assert "of its floor lie up to 1.2 m off" in arena_of(ramp(1.2), "floor=0").summary()


def test_evaluate_flies_a_cloud_with_narrow_doors_and_writes_its_area(tmp_path):
    PointCloud.from_xyz_points(office(door=1).astype("f4")).save(tmp_path / "scan.pcd")
    words = ["--maps", tmp_path / "scan.pcd", "--drones", 2, "--policy", "coordinated"]
    evaluate.main([*map(str, words), "--offline", "--out", str(tmp_path / "out")])
    with (tmp_path / "out/episodes.csv").open() as file:
        (row,) = csv.DictReader(file)
    assert (row["success"], row["collisions"]) == ("1", "0")
    assert 62 < float(row["area"]) <= 80


def test_a_noisy_late_camera_still_gets_a_small_drone_through_office_doors():
    faults = "depth_noise=0.02 depth_dropout=0.05 latency=0.1 SUCCESS_RATE=0.95"
    flight = cloud_mission(office(door=0.8), f"body_radius=0.2 {faults}", drones=2)
    flight.fly(90)
    assert flight.judge.success
    assert_safe(flight)


def test_the_mission_ends_and_says_so_when_the_doors_are_too_narrow():
    flight = cloud_mission(office(door=0.55), COARSE)
    assert "too narrow for body_radius" in flight.simulator.arena.summary()
    flight.fly(150)
    assert flight.judge.summary().startswith("nothing that is left can be reached")
    assert not flight.judge.success
    assert_safe(flight)


def doorway(radius, seed):
    """Two rooms and an opening 0.35 m wider than the body; then a place in each room."""
    rng, half = np.random.default_rng(seed), radius + 0.175
    corners = [(-3, -2.5), (3, -2.5), (3, 2.5), (-3, 2.5), (-3, -2.5)]
    walls = [
        *itertools.pairwise(corners),
        ((0, half), (0, 2.5)),
        ((0, -half), (0, -2.5)),
    ]
    points = np.vstack([*(wall(*ends) for ends in walls), (-1.8, 1.3, 0), (1.8, -1.3, 0)])
    return turned(points, 0 if seed < 3 else rng.uniform(0, 90)) + np.append(
        rng.uniform(0, 0.4, 2), 0
    )


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("radius", [0.2, 0.322])
def test_a_door_is_flown_and_open_on_the_grid_at_any_offset_and_angle(radius, seed):
    options, settings = configure({"drones": 1, "set": f"body_radius={radius} {COARSE}"})
    points = doorway(radius, seed)
    arena = from_points("doorway", points[:-2], options, settings)
    start, goal = (points[-2:] - arena.origin)[:, :2]
    assert arena.site.reachable_cells * 0.16 == pytest.approx(25, abs=5)
    assert arena.notes == ()

    flight = Mission(arena, options, settings, [Pose(*start, 1, 0)])
    del flight.nodes["/drone_1/policy"]
    order(flight, 1, *goal)
    while np.hypot(*body_of(flight, 1).position[:2] - goal) > 0.5 and flight.steps < 300:
        flight.step()
    assert flight.steps < 300
    assert_safe(flight)


@pytest.mark.parametrize("offset", range(4))
def test_opening_a_door_beside_a_thin_wall_makes_no_hole_in_that_wall(offset):
    """The east room has no door."""
    states = np.pad(np.zeros((62, 62), np.int8), 1, constant_values=100)
    states[30 + offset], states[:, 40 + offset] = 100, 100
    states[30 + offset, 34 + offset : 40 + offset] = 0
    regions = ndimage.label(ColumnMap(states, 0.1, 4, 0.245).grid() == 0)[0]
    assert regions[3, 3] == regions[12, 3]
    assert len({regions[3, 3], regions[3, 13], regions[12, 13], 0}) == 4


@pytest.mark.parametrize("resolution", [0.05, 0.1])
def test_a_plan_is_raised_at_its_own_resolution(resolution, tmp_path):
    """Two rooms of 4 x 4 m, and a door of 0.8 m that lies across three cells."""
    pixels = np.zeros((88, 172), np.uint8)
    pixels[4:84, 4:84] = pixels[4:84, 86:166] = pixels[36:52, 84:86] = 254
    step = round(resolution / 0.05)
    Image.fromarray(pixels[::step, ::step]).save(tmp_path / "plan.png")
    (tmp_path / "plan.yaml").write_text(f"image: plan.png\nresolution: {resolution}\n")
    arena = load_arena(*configure({"map": str(tmp_path / "plan.yaml"), "body_radius": 0.2}))
    west, _, _, north = arena.extent.bounds
    assert arena.world.clearance(np.array([[west + 4.25, north - 2.2, 1]])) == pytest.approx(0.4)
    assert 25 < arena.area <= 32
