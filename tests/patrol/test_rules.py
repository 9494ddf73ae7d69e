import math
from itertools import pairwise

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pytest import approx

from core_sim.errors import InputError
from core_sim.maps import Map
from core_sim.patrol.env import PatrolEnv
from core_sim.patrol.fire import Fire
from core_sim.patrol.fleet import ACT
from core_sim.patrol.log import record
from core_sim.patrol.round_robin import round_robin
from core_sim.patrol.rules import Patrol, play
from core_sim.patrol.site import map_site, raster_site
from tests.helpers import easy_map

PC, A, B, C = 1, 2, 3, 4  # orders


@pytest.fixture
def patrol(site, settings):
    return Patrol(site, settings, 0)


def test_gymnasium_accepts_it(settings):
    check_env(PatrolEnv(), skip_render_check=True)
    many = settings.replace(PATROL_POINTS=30, PATROL_DRONES=20)
    check_env(PatrolEnv(many, map_site(easy_map(), 0.4, many)), skip_render_check=True)


def test_the_environment_reports_the_episode(settings):
    env = PatrolEnv(settings.replace(PATROL_HORIZON=40))
    assert env.reset(seed=0)[1] == {"state": "PC10-PC10"}
    assert env.step([A, ACT])[1:4] == (20, False, False)
    seen, _, terminated, truncated, info = env.step([ACT, ACT])
    assert (terminated, truncated, info) == (
        False,
        True,
        {"state": "A9-PC10", "seconds": approx(10)},
    )
    assert (seen["waits"].tolist(), seen["airborne"].tolist()) == ([0, 40, 40, 40, 40], [1, 0])
    with pytest.raises(ValueError, match="not in"):
        env.step([7, 0])


def test_the_raster_is_aidrones(site):
    assert (site.names, site.fuel.shape) == (["PC", *"ABCDE"], (4, 4))
    assert site.cells[1:] == [(0, 0), (0, 3), (1, 1), (2, 1), (3, 2)]
    assert site.places[1].tolist() == approx([-75.35, 11.13], abs=0.01)
    assert (site.places[4] - site.places[3]).tolist() == approx([0, 18.55], abs=0.01)


@pytest.mark.parametrize("points", [1, 2, 8, 27, 28, 60])
def test_any_number_of_points_has_places_and_names(points):
    site = raster_site(points)
    assert len(set(site.names)) == len(set(site.cells)) == 1 + points


def test_flights_on_a_map_go_around_its_walls(settings):
    free = np.ones((30, 100), bool)
    free[14:16, :90] = False  # a hairpin
    free[:, 97] = False  # and a strip that cannot be reached
    site = map_site(Map.of("hairpin", free, (5, 5)), 0.4, settings)
    assert site.places[1, 1] > 4 and math.hypot(*site.places[1]) < 10
    assert 66 < site.lengths[0][1] < 76
    assert Patrol(site, settings, 0).flight_times[0][1] == approx(5 + site.lengths[0][1] / 5)
    for route in (route for row in site.routes for route in row):
        for a, b in pairwise(route):
            columns, rows = np.rint(np.linspace(a, b, 200) / 0.4 + 5).astype(int).T
            assert free[rows, columns].all() and columns.max() < 97
    assert all(site.fuel[cell] for cell in site.cells)


def test_a_map_too_small_is_refused(settings):
    settings = settings.replace(PATROL_CLEARANCE=0)
    with pytest.raises(InputError, match="cupboard: room for only 3 PATROL_POINTS"):
        map_site(Map.of("cupboard", np.ones((2, 2), bool), (0, 0)), 0.4, settings)


@pytest.mark.parametrize(
    ("battery", "level"), [(16.1, 2), (25, 2), (25.1, 3), (65, 6), (95, 9), (95.1, 10), (100, 10)]
)
def test_battery_levels(patrol, battery, level):
    patrol.drones[1].battery = battery
    assert patrol.state == f"PC10-PC{level}"


def test_a_step_lasts_until_the_last_drone_is_done_and_the_other_hovers(patrol, site):
    patrol.step([A, B])
    seconds = 10 + 5 + math.hypot(*site.places[1]) / 5  # take-off, overhead and the longer flight
    assert patrol.time == approx(seconds)
    assert [drone.battery for drone in patrol.drones] == approx([100 - seconds / 3] * 2)


def test_a_drone_charges_only_once_it_has_landed(patrol):
    for drone in patrol.drones:
        drone.battery = 50
    patrol.drones[0].airborne = True
    assert patrol.step([ACT, ACT]) == 0
    assert [drone.battery for drone in patrol.drones] == approx([50 - 15 / 3 + 10, 50 + 25])
    for _ in range(5):
        patrol.step([ACT, ACT])
    assert [drone.battery for drone in patrol.drones] == [100, 100]


def test_rewards_for_flying(patrol):
    patrol.step([A, B])
    assert patrol.rewards == [20, 20]
    patrol.step([A, PC])
    assert patrol.rewards == [-20, 0]


def test_a_watch_earns_more_the_longer_the_point_has_waited(patrol):
    patrol.step([A, ACT])
    patrol.time = 86_390 + 120  # across a midnight, where AIDrone's clock starts again
    assert patrol.step([ACT, ACT]) == approx(20 * (1 + 1442))
    assert patrol.step([ACT, ACT]) == approx(20 * (1 + 10 / 60))
    assert patrol.metrics()["longest_unwatched"] == 86_530


def test_a_fire_earns_less_with_each_watch_until_someone_flies(site, settings):
    patrol = Patrol(site, settings.replace(PATROL_REWARD_WATCH=0, PATROL_FIRE_GAP=9999), 0)
    patrol.fire.lit[site.cells[1]] = 0
    patrol.step([A, B])
    assert [patrol.step([ACT, ACT]) for _ in range(2)] == approx([20 / 1.2, 20 / 1.6])
    assert patrol.seen_burning[1:3] == [True, False]
    assert record(patrol)["fire"] == ["#...", "....", "....", "...."]
    patrol.step([ACT, C])
    assert patrol.step([ACT, ACT]) == approx(20 / 1.2)


def test_of_drones_that_do_the_same_only_the_last_scores(patrol):
    patrol.step([A, A])
    assert patrol.rewards == [0, 20]
    patrol.step([ACT, ACT])
    assert patrol.rewards == [0, approx(20 + patrol.time / 3)]
    patrol.step([ACT, A])
    assert patrol.rewards == [approx(20 + 10 / 3), -20]


def test_a_drone_is_exhausted_once_and_the_episode_ends_with_the_last(patrol):
    patrol.drones[0].battery = 20
    assert (patrol.step([A, B]), patrol.state, patrol.done) == (-4980, "M-B9", False)
    assert (patrol.step([C, C]), patrol.state[:3]) == (20, "F-C")
    patrol.drones[1].battery = 17
    assert (patrol.step([A, ACT]), patrol.state) == (-5000, "F-M")
    assert (patrol.terminated, patrol.truncated, patrol.metrics()["exhausted"]) == (True, False, 2)


def test_running_out_while_landing_is_exhaustion(patrol):
    patrol.drones[0].battery, patrol.drones[0].airborne = 18, True
    assert patrol.step([ACT, ACT]) == -5000


def test_the_fire_ignites_spreads_and_dies_at_its_rates(settings):
    fuel, rng, trials = np.ones((3, 3), bool), np.random.default_rng(0), 3000
    fuel[0, 1] = False
    burning, ignited = np.zeros((3, 3)), 0
    lasting = settings.replace(PATROL_IGNITION=0.1, PATROL_EXTINCTION=0)
    for _ in range(trials):
        fire, calm = Fire(fuel, settings, rng), Fire(fuel, lasting, rng)
        fire.lit[1, 1] = -39  # so it will have burned for 40 minutes
        fire.run_until(119)
        calm.run_until(119)
        burning, ignited = burning + fire.burning(), ignited + bool(calm.lit)
        assert not (calm.burning() & ~fuel).any()
    expected = np.array([[0, 0, 0], [0.1, 1 - 0.1 - 0.005 * 40, 0.1], [0, 0.1, 0]])
    assert burning / trials == approx(expected, abs=0.025)
    assert ((burning > 0) == (expected > 0)).all()
    assert ignited / trials == approx(0.1, abs=0.02)


def test_the_round_robin_watches_every_point_safely_and_seeds_repeat(site, settings):
    lively = settings.replace(PATROL_FLIGHT_NOISE=0.1, PATROL_IGNITION=0.1)
    patrols = [Patrol(site, lively, seed) for seed in (0, 0, 1, 2)]
    list(play(patrols, round_robin))
    first, again, *others = (patrol.metrics() for patrol in patrols)
    assert first == again != others[0]
    assert all(m["exhausted"] == 0 and m["longest_unwatched"] < 300 for m in (first, *others))
