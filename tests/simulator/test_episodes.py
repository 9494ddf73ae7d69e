import json
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from scipy import ndimage

from core_sim.environment import Action, Environment
from core_sim.errors import InputError
from core_sim.heuristics import HEURISTICS, coordinated, play
from core_sim.kernels.grid import FREE
from core_sim.launch import time_limit
from core_sim.maps import Map
from core_sim.maps.families import FAMILIES
from core_sim.trace import make_trace
from tests.helpers import ROOT, advance, assert_same, corridor, easy_map, sensible, wrapped
from tests.kernels import plain

VARIANTS = [
    {},
    {"COMM_RANGE": 5, "REPLAN": "target_seen"},
    {"COMM_RANGE": 8, "SUCCESS_SCOPE": "every_drone", "TEAMMATE_VIEWPOINTS": True},
    {"RADIO_MODEL": "signal", "SUCCESS_SCOPE": "every_drone", "STANDOFF": 0, "YAW_MODE": "goal"},
    {"FOV": 79, "SENSOR_RANGE": 4.5, "YAW_MODE": "path", "VELOCITY": 1.5},
]


def trace_of(site, settings, seed=0, policy="coordinated"):
    env = Environment(site, settings, seed=seed, record=True)
    play(env, HEURISTICS[policy])
    return json.loads(json.dumps(make_trace(env, policy)))


@pytest.mark.parametrize("changes", VARIANTS)
def test_a_trace_obeys_the_rules_and_replays_to_its_metrics(settings, changes):
    settings = settings.replace(DRONES=3, **{"SENSOR_RANGE": 4.8} | changes)
    free = np.ones((40, 50), bool)
    free[:30, 16] = free[10:, 33] = free[20, 38:] = False
    site = Map.of("bends", free, (5, 5))
    trace, cells, radius = trace_of(site, settings), site.cells, round(settings.SENSOR_RANGE / 0.4)

    def seen_from(x, y, heading, fov):
        cell = np.floor(np.array([x, y]) / 0.4 + site.start + 0.5001)
        view = plain.view(cells, cell, heading, fov, radius)
        return {cell for cell in view if plain.value(cells, *cell) == FREE}

    launch, sensed, lengths = seen_from(0, 0, 0, 360), [], []
    for drone in trace["drones"]:
        path, scans = np.array(drone["path"]), np.array(drone["scans"])
        steps = np.hypot(*np.diff(path[:, 1:], axis=0).T)
        assert (steps <= settings.VELOCITY * np.diff(path[:, 0]) + 1e-5).all()
        assert (np.abs(wrapped(np.diff(scans[:, 3]))) <= 35 * np.diff(scans[:, 0]) + 1e-3).all()
        assert set(range(int(path[-1, 0]) + 1)) <= set(scans[:, 0])
        assert (np.diff([d["time"] for d in drone["decisions"]]) >= 1 - 1e-5).all()
        assert all(plain.sees(cells, a, b) for a, b in pairwise(path[:, 1:] / 0.4 + site.start))
        sensed.append(set().union(*(seen_from(*scan[1:], settings.FOV) for scan in scans)) - launch)
        lengths.append(steps.sum())
    anyone, metrics = set().union(*sensed), trace["metrics"]
    several = {cell for cell in anyone if sum(cell in own for own in sensed) > 1}
    assert metrics["success"]
    assert metrics["exploration_rate"] == pytest.approx(len(anyone | launch) / free.sum(), abs=1e-3)
    assert metrics["overlap"] == pytest.approx(len(several) / len(anyone), abs=2e-3)
    assert metrics["max_path_length"] == pytest.approx(max(lengths), abs=1e-3)
    assert metrics["mean_path_length"] == pytest.approx(np.mean(lengths), abs=1e-3)
    assert metrics["completion_time"] == path[-1, 0] > metrics["time_to_90"]
    assert metrics["least_informed_rate"] >= 0.99 or settings.SUCCESS_SCOPE == "team"


def test_a_seed_repeats_an_episode(settings):
    first, again, other = (trace_of(easy_map(), settings, seed, "random") for seed in (3, 3, 4))
    assert first == again
    assert first["drones"] != other["drones"]


@pytest.mark.parametrize("changes", VARIANTS)
@pytest.mark.parametrize("family", FAMILIES)
def test_coordinated_finishes_every_kind_of_map(settings, family, changes):
    assert play(Environment(easy_map(family), settings.replace(**changes)), coordinated).success


def test_coordinated_beats_nearest_which_beats_random(settings):
    maps = [easy_map(family, seed) for family in FAMILIES for seed in range(3)]
    random, nearest, best = (
        sum(play(Environment(site, settings), HEURISTICS[name]).completion_time for site in maps)
        for name in ("random", "nearest", "coordinated")
    )
    assert best < 0.95 * nearest < 0.7 * random


@pytest.mark.parametrize("changes", VARIANTS)
@pytest.mark.parametrize("stubborn", [lambda views: 0, lambda views: views.times.argmin()])
def test_an_episode_ends_even_with_a_fixed_heading(settings, stubborn, changes):
    settings = settings.replace(DRONES=2, BASE_TIME=40, **changes)
    env, limit = Environment(corridor(), settings), time_limit(corridor(), settings, 2)
    for _ in range(2 * int(limit + 1)):  # a decision lasts at least a second
        if not env.done:
            env.step(Action(stubborn(env.graph.viewpoints), 180))
    assert env.done
    assert env.world.success or env.world.time == limit


def test_time_runs_out_as_a_failure(settings):
    env = Environment(corridor(), settings.replace(BASE_TIME=5, SWEEP_SHARE=3))
    metrics = play(env, coordinated)
    assert not metrics.success
    assert metrics.completion_time == pytest.approx(5 + 150 * 15 * 0.16 / (3 * 10 * 2))
    with pytest.raises(RuntimeError, match="over"):
        env.step(Action(0, 0))


@pytest.mark.parametrize("drones", [1, 2])
def test_a_fruitless_viewpoint_is_set_aside_while_others_remain(settings, drones):
    """Drone 0 keeps facing a wall, whatever its teammate finds meanwhile."""
    settings = settings.replace(
        FOV=20, LEAST_FLIGHT=0, STANDOFF=99, COMM_RANGE=99, LAUNCH_SPACING=8, YAW_MODE="goal"
    )
    env, chosen = Environment(corridor(start=(75, 7)), settings, drones), []
    while len(chosen) < 3:
        views = env.graph.viewpoints
        choice = int((views.nodes[:, 0] * (2 * env.drone - 1)).argmax())
        chosen += [views.nodes[choice].tolist()] * (env.drone == 0)
        env.step(Action(choice, views.headings[choice] if env.drone else 90))
    # The first turn towards the wall may sweep over something new; the second decision cannot.
    assert chosen[1][0] < 0
    assert chosen[2] != chosen[1]


def test_a_copy_goes_its_own_way_and_repeats_the_original(settings):
    env = advance(Environment(easy_map(), settings.replace(REPLAN="target_seen")), 20)
    twin, stray = env.copy(), env.copy()
    play(stray, HEURISTICS["random"])
    assert play(env, coordinated) == play(twin, coordinated) != stray.metrics()
    assert env.metrics() == play(Environment(easy_map(), env.settings), coordinated)


def test_target_seen_decides_before_arriving(settings):
    def first_flight(replan):
        env = Environment(corridor(), settings.replace(REPLAN=replan, STANDOFF=0, FOV=360), 1)
        return env.step(sensible(env))[0].seconds

    assert 1 <= first_flight("target_seen") < first_flight("arrival")


def test_drones_start_on_distinct_cells_of_the_launch_scan(settings):
    for drones, lattice in ((2, 4.0), (40, 0.4)):
        env = Environment(corridor(), settings, drones)
        places = env.world.comms.reports.diagonal()["position"]
        assert len(np.unique(places, axis=0)) == drones
        assert np.allclose(places / lattice, np.rint(places / lattice))
        assert np.hypot(*places.T).max() < 10
    with pytest.raises(InputError, match="room for 4 drones"):
        Environment(corridor(2, 2, (0, 0)), settings, 5)


def test_a_map_that_the_launch_scan_covers_is_done_at_once(settings):
    metrics = Environment(corridor(5, 5), settings).metrics()
    assert (metrics.success, metrics.completion_time, metrics.decisions) == (True, 0, 0)


@pytest.mark.parametrize("seed", range(4))
def test_what_a_drone_has_not_seen_or_heard_cannot_change_its_observation(settings, seed):
    settings, site = settings.replace(COMM_RANGE=6), easy_map("maze", seed)
    env, actions = Environment(site, settings, seed=seed), []
    for _ in range(25):
        env.step(action := sensible(env))
        actions.append(action)
    own, team = env.knowledge.belief.array != 127, env.world.team.array != 127
    assert (team & ~own).sum() > 100, "teammates must know more, or this would show little"

    # Another world wherever the team has not looked. It has another area, so another time limit.
    noise = ndimage.uniform_filter(np.random.default_rng(0).random(site.shape), 3) < 0.6
    other = Environment(
        Map.of("other", np.where(team, site.free, noise), site.start), settings, seed=seed
    )
    for action in actions:
        other.step(action)
    assert_same(env.observe(), other.observe())


def test_an_unheard_teammate_cannot_change_an_observation(settings):
    """Two maps differ only where drone 1 flies, and drone 0 never hears from it."""
    settings, free = settings.replace(COMM_RANGE=0, DRONES=2), np.ones((15, 400), bool)
    walled, observations, unheard = free.copy(), [], []
    walled[:9, 260:270] = False
    for cells in (free, walled):
        env, seen = Environment(Map.of("hall", cells, (200, 7)), settings), []
        while len(seen) < 6:
            views = env.graph.viewpoints
            choice = int((views.nodes[:, 0] * (2 * env.drone - 1)).argmax())
            seen += [env.observe()] * (env.drone == 0)
            env.step(Action(choice, views.headings[choice]))
        observations.append(seen)
        unheard.append(env.world.team.array[4, 260])
    assert unheard == [FREE, 1]
    for pair in zip(*observations, strict=True):
        assert_same(*pair)


def test_links_relay_and_only_linked_drones_share(settings):
    env = Environment(easy_map("hall"), settings.replace(COMM_RANGE=9, DRONES=6))
    relayed = apart = 0
    while not env.done:
        comms = env.world.comms
        places = comms.reports.diagonal()["position"]
        direct = np.linalg.norm(places[:, None] - places, axis=2) <= 9
        linked = np.linalg.matrix_power(direct, 6)
        assert np.array_equal(comms.reports["time"] == env.world.time, linked)
        for i, j in np.argwhere(linked):
            assert np.array_equal(comms.beliefs[i].array, comms.beliefs[j].array)
            assert np.array_equal(comms.reports[i], comms.reports[j])
        relayed += (linked & ~direct).any()
        apart += len({belief.free_cells for belief in comms.beliefs}) > 1
        env.step(sensible(env))
    assert relayed
    assert apart


def test_the_simulator_imports_no_heavy_library():
    code = (
        "import sys, core_sim.heuristics, core_sim.privileged, core_sim.maps.__main__, "
        "learner.data.rollout; print(*{'torch', 'matplotlib', 'ray', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT).strip() == b""
