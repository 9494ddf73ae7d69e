"""What is flown on a map stays PATROL_CLEARANCE from its walls."""

from itertools import pairwise

import numpy as np
import pytest

from core_sim.errors import InputError
from core_sim.maps import Map
from core_sim.patrol.fleet import ACT
from core_sim.patrol.px4 import FlightError, px4_fleet
from core_sim.patrol.site import map_site
from tests.helpers import easy_map
from tests.patrol.vehicle import Vehicle

CELL, PC, A = 0.4, 1, 2


def gap(site, corners):
    """From a line of flight to the nearest point of any wall cell."""
    walls = (np.argwhere(~np.pad(site.free, 1))[:, ::-1] - 1 - site.start) * CELL
    points = np.concatenate([np.linspace(a, b, 60) for a, b in pairwise([*corners, corners[-1]])])
    walls = walls[((walls > points.min(0) - 5) & (walls < points.max(0) + 5)).all(1)]
    apart = np.maximum(abs(points[:, None] - walls) - CELL / 2, 0)
    return np.linalg.norm(apart, axis=2).min(initial=5)


def two_rooms(door):
    free = np.ones((40, 80), bool)
    free[:, 40] = False
    free[10 : 10 + door, 40] = True
    return Map.of("two rooms", free, (20, 30))


@pytest.fixture
def fly(settings):
    vehicles = [Vehicle(0), Vehicle(1)]
    for vehicle in vehicles:
        vehicle.start()
    links = ",".join(vehicle.link for vehicle in vehicles)
    yield vehicles, settings.replace(PATROL_LINKS=links, PATROL_ACT_TIME=0.1, PATROL_POINTS=2)
    for vehicle in vehicles:
        vehicle.running = False
        vehicle.join()


@pytest.mark.parametrize("plan", [easy_map(), two_rooms(3), two_rooms(9)], ids=range(3))
def test_routes_and_orbits_keep_a_metre(settings, plan):
    site = map_site(plan, CELL, settings.replace(PATROL_POINTS=2))
    assert min(gap(plan, route) for row in site.routes for route in row) >= 1
    for place, radius in zip(site.places[1:], site.orbit_radii[1:], strict=True):
        assert 1 <= radius <= min(gap(plan, [place]) - 1, 2) + 1e-9


def test_only_a_door_that_is_wide_enough_is_used(settings):
    assert [map_site(two_rooms(d), CELL, settings).places[:, 0].max() > 8 for d in (3, 9)] == [0, 1]


def test_points_that_had_room_stay_where_stored_policies_expect_them(settings):
    sites = (map_site(two_rooms(9), CELL, settings.replace(PATROL_CLEARANCE=c)) for c in (0, 1))
    assert next(sites).layout == next(sites).layout


def test_a_charger_by_a_wall_is_refused(settings):
    with pytest.raises(InputError, match=r"hall: the start.*PATROL_CLEARANCE"):
        map_site(Map.of("hall", np.ones((40, 40), bool), (1, 20)), CELL, settings)


def test_every_leg_that_is_flown_keeps_it_from_a_pad_and_from_an_orbit(fly):
    (_, second), settings = fly
    site = map_site(plan := two_rooms(9), CELL, settings)
    with px4_fleet(site, settings) as fleet:
        for order in (A, ACT, PC):
            fleet.perform([ACT, order])
    goals = np.array(second.goals)[:, :2]
    assert gap(plan, [second.pad[:2], *goals]) > 0.95
    assert second.radius == pytest.approx(site.orbit_radii[1]) and second.radius < 2
    # It arrives, orbits, and leaves by way of the centre.
    assert np.isclose(goals, site.places[1], atol=0.05).all(1).sum() == 3


def test_a_map_with_no_room_to_orbit_is_refused(settings):
    with pytest.raises(InputError, match=r"lane: room for only 0.*orbits"):
        map_site(Map.of("lane", np.ones((9, 80), bool), (40, 4)), CELL, settings)


@pytest.mark.parametrize(("clearance", "words"), [(0, "needs 0.5"), (1, "where it stands")])
def test_nothing_is_armed_without_room(fly, clearance, words):
    vehicles, settings = fly[0], fly[1].replace(PATROL_CLEARANCE=clearance)
    site = map_site(Map.of("yard", np.ones((30, 30), bool), (15, 5)), CELL, settings)
    with pytest.raises((InputError, FlightError), match=words), px4_fleet(site, settings):
        pass
    assert not any(vehicle.commands for vehicle in vehicles)
