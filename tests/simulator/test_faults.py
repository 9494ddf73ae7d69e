"""Faults of the radio, the camera and the drones; their counters; and flights to any point."""

import numpy as np
import pytest

from core_sim.environment import Environment, Waypoint
from core_sim.heuristics import coordinated, play
from core_sim.maps.generate import generate
from core_sim.trace import make_trace
from tests.helpers import advance, corridor, easy_map, sensible, wrapped
from viz.traces import Trace

FAULTS = {"PACKET_LOSS": 0.4, "RADIO_DELAY": 3, "SENSOR_DROPOUT": 0.3, "FAILED_DRONES": 2}


def flown(settings, site=None, seed=0, **changes):
    env = Environment(site or easy_map(), settings.replace(**changes), seed=seed, record=True)
    play(env, coordinated)
    return env


@pytest.mark.parametrize("scope", ["team", "every_drone"])
@pytest.mark.parametrize("seed", range(3))
def test_the_survivors_finish_and_the_failed_stand_still(settings, scope, seed):
    site = generate("building", None, seed, 0.4)
    env = flown(settings, site, seed, FAILED_DRONES=2, SUCCESS_SCOPE=scope, COMM_RANGE=12)
    assert env.metrics().success
    assert [env.world.comms.has_failed(drone) for drone in range(4)] == [True, True, False, False]
    for drone in (0, 1):
        path, failed_at = np.array(env.recorder.path(drone)), env.recorder.scans[drone][-1][0] + 1
        assert failed_at < env.world.time
        assert np.ptp(path[path[:, 0] >= failed_at, 1:], axis=0).max() == 0
        assert env.world.comms.reports[3, drone]["time"] < failed_at


def test_packets_are_lost_at_the_given_rate(settings):
    def linked(loss):
        return flown(settings, DRONES=2, COMM_RANGE="inf", PACKET_LOSS=loss).metrics()

    assert linked(0).linked_share == 1
    assert linked(0.3).linked_share == pytest.approx(0.7, abs=0.1)
    assert (linked(1).linked_share, linked(1).bytes_sent) == (0, 0)


def test_scans_are_lost_at_the_given_rate(settings):
    env = flown(settings, SENSOR_DROPOUT=0.3)
    times = np.concatenate([np.array(scans)[:, 0] for scans in env.recorder.scans])
    assert (times % 1 == 0).sum() / (4 * env.world.time) == pytest.approx(0.7, abs=0.08)
    assert env.metrics().success


def test_news_comes_as_late_as_the_delay(settings):
    env = Environment(easy_map("hall"), settings.replace(COMM_RANGE="inf", RADIO_DELAY=4), 2)
    comms, history, world = env.world.comms, {}, env.world

    def note(scanned):
        history[world.time] = comms.own_reports()["position"][1], comms.beliefs[1].array != 127
        if past := [time for time in history if time <= world.time - 4]:
            position, known = history[max(past)]
            assert np.array_equal(comms.reports[0, 1]["position"], position)
            assert (comms.beliefs[0].array != 127)[known].all()
            lags.append((history[world.time][1] & (comms.beliefs[0].array == 127)).any())

    lags, world.observer = [], note
    advance(env, 15)
    assert np.mean(lags) > 0.5
    assert env.graph.linked.all()


def test_faults_repeat_with_the_seed_and_in_a_copy(settings):
    env = advance(Environment(easy_map(), settings.replace(**FAULTS)), 12)
    twin = env.copy()
    assert play(env, coordinated) == play(twin, coordinated) == flown(settings, **FAULTS).metrics()


def test_bytes_and_turning_match_the_record(settings):
    env = flown(settings, DRONES=2, COMM_RANGE="inf", YAW_MODE="goal")
    cells = sum(env.world.comms.found_by(drone) for drone in range(2))
    assert env.metrics().bytes_sent == 4 * cells + 2 * 72 * (int(env.world.time) + 1)
    turns = [np.abs(wrapped(np.diff(np.array(scans)[:, 3]))).sum() for scans in env.recorder.scans]
    assert env.metrics().total_turning == pytest.approx(sum(turns), abs=35)


def test_a_drone_flies_to_any_known_free_point(settings):
    env = Environment(corridor(), settings, 1, record=True)
    (outcome,) = env.step(Waypoint((6.0, 1.2), 200))
    assert [*env.knowledge.position, env.knowledge.heading] == pytest.approx([6.0, 1.2, 200])
    assert outcome.seconds == env.world.time
    for unknown in ((50, 0), (0, 900), (np.nan, 0)):
        with pytest.raises(ValueError, match="no known free path"):
            env.step(Waypoint(unknown, 0))
    env.step(sensible(env))
    assert Trace.model_validate(make_trace(env, "own")).drones[0].decisions[0].candidates == 1
