"""Where a drone looks: on its way, and on arrival."""

import numpy as np
import pytest

from core_sim.environment import Action, Environment
from core_sim.graph import build_graph
from core_sim.heuristics import coordinated, play
from core_sim.kernels.belief import Belief
from core_sim.kernels.episode.flight import Flight
from core_sim.kernels.episode.sweep import Sweep
from core_sim.kernels.grid import FREE, OCCUPIED, UNKNOWN
from core_sim.kernels.sensor import sensor_for
from core_sim.maps import Map
from core_sim.maps.generate import generate
from tests.helpers import advance, wrapped
from tests.kernels import plain


def headings_on_the_way(belief, flight, heading, fov=120):
    """At the start, at each whole second and on arrival; with those times."""
    sweep, arrival = Sweep(sensor_for(belief, 10), fov, 0.2), flight.start + flight.duration
    times, headings = [flight.start], [heading]
    while times[-1] < arrival:
        headings.append(sweep.next_heading(belief, flight, times[-1], headings[-1]))
        times.append(min(np.floor(times[-1]) + 1, arrival))
    return np.array(times), np.array(headings)


@pytest.mark.parametrize("seed", plain.SEEDS)
def test_a_sweep_keeps_to_the_yaw_rate_and_arrives_on_its_heading(seed):
    rng = np.random.default_rng(seed)
    cells = plain.random_cells(rng, unknown=0.3)
    (first, last), rate = rng.uniform(0, 360, 2), rng.uniform(10, 120)
    flight = Flight(plain.free_cells(rng, cells, 2), rng.uniform(0, 9), first, last, 1, rate)
    times, headings = headings_on_the_way(Belief(cells), flight, first, rng.uniform(20, 200))
    assert (np.abs(np.diff(headings)) <= rate * np.diff(times) + 1e-9).all()
    assert wrapped(headings[-1] - last) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("side", [1, -1])
def test_a_sweep_looks_into_a_door_that_it_passes(side):
    cells = np.full((21, 30), UNKNOWN, np.uint8)
    cells[7:14] = OCCUPIED
    cells[8:13, 1:-1] = FREE
    closed = Belief(cells)
    cells[10 + 3 * side, 12:15] = FREE
    flight = Flight([(2, 10), (27, 10)], 0, 0, 0, 1, 35)
    assert not headings_on_the_way(closed, flight, 0, fov=40)[1].any()
    at_the_door = headings_on_the_way(Belief(cells), flight, 0, fov=40)[1][11]
    assert abs(at_the_door - 90 * side) <= 40


def test_sweeping_sees_more_in_the_same_flight(settings):
    def seen_by_first_arrival(mode):
        hall = Map.of("hall", np.ones((120, 120), bool), (60, 60))
        env = Environment(hall, settings.replace(YAW_MODE=mode, STANDOFF=0), 1)
        views = env.graph.viewpoints
        choice = int(views.lengths.argmax())
        env.step(Action(choice, views.headings[choice]))
        assert env.knowledge.heading == views.headings[choice]
        return env.world.time, env.world.team.free_cells

    (time, swept), (same_time, turned) = map(seen_by_first_arrival, ("sweep", "goal"))
    assert time == same_time
    assert swept > turned


def test_a_turn_cost_trades_a_little_gain_for_time(settings):
    knowledge = advance(Environment(generate("building", None, 0, 0.4), settings), 20).knowledge
    best, quick = (
        build_graph(knowledge, settings.replace(TURN_COST=cost)).viewpoints for cost in (0, 0.5)
    )
    assert (quick.times <= best.times).all()
    assert quick.times.sum() < best.times.sum()
    assert best.gains.sum() >= quick.gains.sum() > 0.8 * best.gains.sum()


def test_offering_every_door_saves_time_in_buildings(settings):
    sites = [generate("building", None, seed, 0.4) for seed in range(6)]
    every_door, large_first = (
        sum(play(Environment(site, own), coordinated).completion_time for site in sites)
        for own in (settings, settings.replace(MIN_CLUSTER_CELLS=8))
    )
    assert every_door < 0.85 * large_first
